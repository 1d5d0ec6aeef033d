// A large copy into another order, such as a rotation. It is transposed a tile at a time into the
// second-level cache, and written from there in whole lines, with streaming stores.
#pragma once

#include <cstddef>
#include <string>

#include "core/reverse_plan.hpp"
#include "cpu/reverse/move_kernels.hpp"
#include "cpu/runtime/team.hpp"

namespace flipfold::detail::cpu {

/// Whether the move transposes, and writes stretches that are long enough to stream.
bool suits_tiled_copy(const Move& move);

/// `start` is the move's first cell.
void run_tiled_copy(const Move& move, Corner start, const Team& team);

std::string explain_tiled_copy(const Move& move);

}  // namespace flipfold::detail::cpu
