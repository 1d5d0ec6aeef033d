// Runs a batch-invariant reduction: fixed_tree.hpp has its tree, and this shares it among threads.
#pragma once

#include <string>

#include "core/reduce_plan.hpp"
#include "cpu/reduce/arrays.hpp"
#include "cpu/runtime/team.hpp"

namespace flipfold::detail::cpu {

/// The plan has outputs, and any offsets have been checked.
void run_invariant(const ReducePlan& plan, const Arrays& arrays, const Team& team, bool streams);

std::string explain_invariant(const ReducePlan& plan, const Team& team);

}  // namespace flipfold::detail::cpu
