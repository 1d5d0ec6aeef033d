// The emulator's "cubin": this header, and then a shared library.
#pragma once

#include <cstdint>

namespace emulator {

struct ImageHeader {
  static constexpr std::uint64_t expected = 0x6e692d646e617473;  // "emulator"

  std::uint64_t magic = expected;
  std::uint64_t library_bytes = 0;
};

}  // namespace emulator
