#pragma once

#include <cstddef>

#include "core/reduce_plan.hpp"
#include "cpu/team.hpp"

namespace flipfold::detail::cpu {

/// The plan has at least one output.
void run_reduce(const ReducePlan& plan, std::byte* destination, const std::byte* source,
                const Team& team, bool streaming);

}  // namespace flipfold::detail::cpu
