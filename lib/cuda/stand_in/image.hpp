// The stand-in's "cubin": this header, and then a shared library.
#pragma once

#include <cstdint>

namespace stand_in {

struct ImageHeader {
  static constexpr std::uint64_t expected = 0x6e692d646e617473;  // "stand-in"

  std::uint64_t magic = expected;
  std::uint64_t library_bytes = 0;
};

}  // namespace stand_in
