#pragma once

#include <cstddef>

#include "core/reverse_plan.hpp"
#include "cpu/team.hpp"

namespace flipfold::detail::cpu {

/// Whether the move writes stretches that are long enough for streaming stores.
bool can_stream(const Move& move);

/// `source` is written only by a swap. A `large` move is prefetched, and streamed if it can be.
void run_move(const Move& move, std::byte* destination, std::byte* source, const Team& team,
              bool large);

}  // namespace flipfold::detail::cpu
