#pragma once

#include <cstddef>

#include "core/custom_plan.hpp"
#include "cpu/runtime/team.hpp"

namespace flipfold::detail::cpu {

/// There is at least one output. What the user's functions throw reaches the caller.
void run_custom(const CustomPlan& plan, std::byte* destination, const std::byte* x,
                const std::byte* y, const Team& team);

/// What `run_custom` would do.
std::string explain_schedule(const CustomPlan& plan, const Team& team);

}  // namespace flipfold::detail::cpu
