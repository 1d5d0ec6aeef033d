#pragma once

#include <filesystem>

#include "files/npy_header.hpp"
#include "flipfold/device.hpp"

namespace flipfold::conformance {

/// A .npy file on a device, with the strides that it has in the file.
struct NpyFile {
  NpyHeader header;
  Array<std::byte> bytes;

  AnyView view() { return bytes.view().reinterpret(header.layout()); }

  /// Makes the numbers readable by this machine. The header then no longer describes them.
  void to_native_order();
};

// For another device than `cpu`, both go through the host a piece at a time.

/// Throws Error, with the file's name and what is wrong with it.
NpyFile read_npy(const std::filesystem::path& path, const Device& device);

/// `data` starts with the bytes that `header` describes.
void write_npy(const std::filesystem::path& path, const NpyHeader& header,
               const AnyConstView& data);

}  // namespace flipfold::conformance
