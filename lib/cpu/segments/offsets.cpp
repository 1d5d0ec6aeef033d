#include "cpu/segments/offsets.hpp"

#include <array>
#include <atomic>

#include "core/text.hpp"
#include "cpu/simd/segment_kernels.hpp"

namespace flipfold::detail::cpu {

void check_offsets(const Offsets& offsets, std::int64_t count, std::int64_t extent,
                   const Team& team) {
  constexpr std::int64_t piece = 1024;
  std::atomic<bool> are_valid = offsets[0] >= 0 && offsets[count - 1] <= extent;
  team.share(
      ceil_div(count - 1, piece), [&](int /*member*/, std::int64_t first, std::int64_t last) {
        std::array<std::int64_t, piece + 1> room;
        for (std::int64_t at = first * piece; at < last * piece && are_valid; at += piece) {
          const std::int64_t segments = std::min(piece, count - 1 - at);
          if (!segment_kernels().never_fall(offsets.dense(at, segments + 1, room.data()), segments))
            are_valid = false;
        }
      });
  for (std::int64_t i = 0; !are_valid && i < count; ++i) {
    if (offsets[i] < 0 || offsets[i] > extent) {
      refuse("segments has ", offsets[i], " at index ", i, ", but an offset must be from 0 to ",
             extent, ", the extent of the reduced dim");
    }
    if (i > 0 && offsets[i] < offsets[i - 1]) {
      refuse("segments falls from ", offsets[i - 1], " to ", offsets[i], " at index ", i,
             ", but offsets must never fall");
    }
  }
}

}  // namespace flipfold::detail::cpu
