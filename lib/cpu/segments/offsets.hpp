#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/runtime/team.hpp"

namespace flipfold::detail::cpu {

/// The offsets of some segments, on the host.
struct Offsets {
  const std::byte* first;
  std::int64_t stride;  ///< In bytes.

  std::int64_t operator[](std::int64_t i) const {
    return *reinterpret_cast<const std::int64_t*>(first + i * stride);
  }

  /// Those from number `from` on, side by side: where they lie, or else copied to `room`.
  const std::int64_t* dense(std::int64_t from, std::int64_t count, std::int64_t* room) const {
    if (stride == sizeof(std::int64_t)) return reinterpret_cast<const std::int64_t*>(first) + from;
    for (std::int64_t i = 0; i < count; ++i) room[i] = (*this)[from + i];
    return room;
  }
};

/// Refuses `count` offsets that fall, or that lie outside a dim of this extent.
void check_offsets(const Offsets& offsets, std::int64_t count, std::int64_t extent,
                   const Team& team);

}  // namespace flipfold::detail::cpu
