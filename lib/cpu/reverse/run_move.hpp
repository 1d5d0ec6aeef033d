#pragma once

#include <cstddef>

#include "core/reverse_plan.hpp"
#include "cpu/runtime/team.hpp"

namespace flipfold::detail::cpu {

/// `source` is written only by a swap. A `large` move is prefetched, and streamed if it can be.
void run_move(const Move& move, std::byte* destination, std::byte* source, const Team& team,
              bool large);

/// What `run_move` would do.
std::string explain_schedule(const Move& move, bool large);

}  // namespace flipfold::detail::cpu
