#pragma once

#include <filesystem>
#include <memory>

#include "files/input_file.hpp"
#include "files/npy_header.hpp"
#include "flipfold/device.hpp"

namespace flipfold::conformance {

/// A .npy file on a device, with the strides that it has in the file.
struct NpyFile {
  NpyHeader header;
  Array<std::byte> bytes;
  /// Just past the array. Calling numpy.save again on one file puts further arrays there.
  std::unique_ptr<InputFile> rest;

  AnyView view() { return bytes.view().reinterpret(header.layout()); }

  /// Makes the numbers readable by this machine. The header then no longer describes them.
  void to_native_order();
};

// For another device than `cpu`, both go through the host a piece at a time.

/// Throws Error, with the file's name and what is wrong with it.
NpyFile read_npy(const std::filesystem::path& path, const Device& device);

/// `data` starts with the bytes that `header` describes. If the file that is replaced is the one
/// that `rest` reads, what is left of that is kept, after the new array.
void write_npy(const std::filesystem::path& path, const NpyHeader& header, const AnyConstView& data,
               const InputFile* rest = nullptr);

}  // namespace flipfold::conformance
