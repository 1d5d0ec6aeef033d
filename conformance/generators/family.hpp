#pragma once

#include <vector>

#include "generators/focus.hpp"

namespace flipfold::conformance {

/// What an empty list in a Focus stands for. Some come several times, to be drawn more often.
std::vector<std::optional<Op>> every_op();
std::vector<Element> every_element();

/// With each option of spec/selection.md some of the time, where the focus has not asked for it.
Focus selections(Focus focus);

/// These three complete a focus with the operator and the types that their feature is for.
Focus exact_sums(Focus focus);
Focus in_any_batch(Focus focus);
Focus user_operators(std::vector<UserOperator> operators, Focus focus);

/// Cases that have one operator, type, layout and set of knobs, and differ in their long extents,
/// their data and their init. Call it inside a RapidCheck `gen::exec`.
std::vector<Case> draw_family(const Focus& focus, int cases, int max_block_size,
                              std::int64_t max_group_size);

}  // namespace flipfold::conformance
