#pragma once

#include <filesystem>

#include "files/npy_header.hpp"
#include "flipfold/array.hpp"

namespace flipfold::conformance {

/// A .npy file in host memory. `header.layout()` says how the bytes lie.
struct NpyFile {
  NpyHeader header;
  Array<std::byte> bytes;

  /// Makes the numbers readable by this machine. The header then no longer describes them.
  void to_native_order();
};

/// Throws Error, with the file's name and what is wrong with it.
NpyFile read_npy(const std::filesystem::path& path);

void write_npy(const std::filesystem::path& path, const NpyHeader& header, const void* bytes);

}  // namespace flipfold::conformance
