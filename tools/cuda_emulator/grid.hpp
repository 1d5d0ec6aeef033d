// Runs a launch on the calling thread: one block at a time, and each of its threads as a fibre.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "module.hpp"

namespace emulator {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned max_block_threads = 1024;
inline constexpr std::size_t max_parameter_bytes = 4096;

/// A launch, with its own copy of the parameters.
struct Grid {
  /// Throws Fault.
  Grid(const Kernel& entry, std::span<const std::byte> code, int device, Index3 grid, Index3 block,
       void* const* values);
  void run() const;

  Kernel kernel;
  std::span<const std::byte> module;
  int ordinal;
  unsigned blocks;
  Index3 shape;
  unsigned threads;
  std::array<std::size_t, 8> offsets{};
  alignas(16) std::array<std::byte, max_parameter_bytes> parameters{};
};

}  // namespace emulator
