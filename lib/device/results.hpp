// Where a pass of a built-in reduction puts its totals: the host's side of kernels/results.cl and
// kernels/last_group.cl.
#pragma once

#include <cstdint>

#include "device/launch.hpp"

namespace flipfold::detail::device {

/// Whether they lie side by side, in the order of the outputs' numbers.
bool results_are_dense(const ReducePlan& plan, const Operator& op);

/// Whether they are in another order than the source's, and so many that their sectors count.
bool results_are_scattered(const ReducePlan& plan);

/// For a pass that splits each output's terms into `parts`, in groups of `block` threads that use
/// `local_bytes` of local memory otherwise.
OutputMode choose_output_mode(const ReducePlan& plan, const Operator& op, std::int64_t parts,
                              int block, std::int64_t local_bytes, const Traits& traits);

/// The kernel's `Results`.
void add_results(Arguments& arguments, const ReducePlan& plan, const Operands& operands,
                 std::int64_t parts, int block);

void add_result_axes(Arguments& arguments, const ResultAxes& axes, bool with_indices = false);

/// Gives the launch the scratch that its totals need.
void add_scratch(Launch& launch, bool last_group_merges, std::int64_t parts,
                 std::int64_t bytes_each);

}  // namespace flipfold::detail::device
