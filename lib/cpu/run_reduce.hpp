// Runs a built-in reduction on the CPU.
#pragma once

#include <cstddef>
#include <string>

#include "cpu/reduce/tiling.hpp"
#include "cpu/runtime/partition.hpp"

namespace flipfold::detail::cpu {

enum class AccumulatorKind : std::uint8_t {
  cascade,
  min_max,
  arg,
  compensated_sum,
  exact_fallback
};

/// All that the CPU decides before it reads an element. The plan has at least one output.
struct ReduceSchedule {
  ReduceSchedule(const ReducePlan& plan, const Team& team);
  ReduceSchedule(const ReducePlan& plan, const Team& team, AccumulatorKind kind);

  AccumulatorKind accumulator;
  Reading reading;
  Tiling tiling;
  Partition partition;
};

/// With `streams`, long runs of results are written past the cache.
void run_reduce(const ReducePlan& plan, std::byte* destination, const std::byte* source,
                const Team& team, bool streams);

/// What `run_reduce` would do.
std::string explain_schedule(const ReducePlan& plan, const Team& team);

}  // namespace flipfold::detail::cpu
