// Runs one pass of a built-in reduction over segments, on the CPU.
#pragma once

#include <string>

#include "cpu/accumulators.hpp"
#include "cpu/reduce/tile_totals.hpp"
#include "cpu/runtime/team.hpp"

namespace flipfold::detail::cpu {

/// The offsets are valid, and the plan has an output.
void run_segments(const Run& run, AccumulatorKind kind, const Team& team);

std::string explain_segments(const ReducePlan& plan, const Reading& reading);

}  // namespace flipfold::detail::cpu
