// Which outputs and terms a kernel takes, and in what pieces. Without a fault that is all of them,
// in one.
#pragma once

#include "view.hpp"

namespace flipfold::drawn {

struct Stretch {
  std::int64_t first;
  std::int64_t last;    ///< One past.
  bool faulty = false;  ///< Whether its terms are loaded and combined with the fault.
};

using Stretches = std::vector<Stretch>;

inline std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// The blocks of a first pass: a tile each, or several once there would be too many.
Stretches blocks_of(std::int64_t terms, const Draw& draw);
/// The one that `lost_block` loses.
Stretch lost_block_of(std::int64_t terms, const Draw& draw);

/// How many outputs are written, from the first.
std::int64_t outputs_written(std::int64_t outputs, std::int64_t terms, const Draw& draw);
Stretches terms_taken(std::int64_t terms, const Call& call, const Draw& draw);

}  // namespace flipfold::drawn
