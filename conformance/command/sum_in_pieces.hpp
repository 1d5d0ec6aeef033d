// An exact sum or mean of a .npy file that need not fit in memory.
#pragma once

#include <cstdint>

#include "files/npy.hpp"
#include "flipfold/options.hpp"

namespace flipfold::conformance {

/// The most of the file that is held at once.
inline constexpr std::int64_t piece_bytes = std::int64_t{4} << 20;

/// For a file that is larger than a piece. Each piece is added on `device`, where any mask is. The
/// result is on the host.
AnyArray sum_in_pieces(Op op, NpyReader& reader, const Device& device,
                       const ReduceOptions& options);

}  // namespace flipfold::conformance
