// Runs a built-in reduction on the CPU.
#pragma once

#include <cstddef>
#include <string>

#include "core/reduce_plan.hpp"
#include "cpu/reduce/arrays.hpp"
#include "cpu/runtime/team.hpp"

namespace flipfold::detail::cpu {

/// With `streams`, long runs of results are written past the cache. It refuses bad offsets.
void run_reduce(const ReducePlan& plan, const Arrays& arrays, const Team& team, bool streams);

/// What `run_reduce` would do.
std::string explain_schedule(const ReducePlan& plan, const Team& team);

}  // namespace flipfold::detail::cpu
