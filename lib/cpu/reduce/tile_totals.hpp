#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "cpu/reduce/arrays.hpp"
#include "cpu/reduce/watched.hpp"

namespace flipfold::detail::cpu {

class SharedTotals;

/// What the threads of one pass over a reduction's input share.
struct Run {
  const ReducePlan& plan;
  const Reading& reading;
  const Arrays& arrays;
  /// How the indices are written: the plan with their strides for the destination's.
  const ReducePlan* indices_plan = nullptr;
  bool streams = false;
  /// Set by an exact sum's first stage, if it leaves any output in doubt.
  std::atomic<bool>* needs_fallback = nullptr;
  SharedTotals* totals = nullptr;  ///< Where an unrounded sum goes.
};

/// One thread's accumulator, and the way from it to the destination.
template <class Accumulator>
class TileTotals {
 public:
  static std::int64_t scratch_bytes(const Run& run, std::int64_t width) {
    return Accumulator::scratch_bytes(run.plan.recipe, width) +
           Output::scratch_bytes(run.plan, width) +
           (run.indices_plan != nullptr ? Output::scratch_bytes(*run.indices_plan, width) : 0);
  }

  TileTotals(const Run& run, Arena& arena, std::int64_t width)
      : accumulator(run.plan.recipe, run.reading, arena, width),
        needs_fallback_(run.needs_fallback),
        results_(run.plan, run.arrays.destination, run.streams, arena, width) {
    if constexpr (requires { unwatched(accumulator).send_to(*run.totals); })
      unwatched(accumulator).send_to(*run.totals);
    if (run.indices_plan == nullptr) return;
    indices_.emplace(*run.indices_plan, run.arrays.indices, run.streams, arena, width);
    results_.writer.set_indices(indices_->writer);
  }

  const ResultWriter& writer() const { return results_.writer; }

  /// False if the second stage of an exact sum has nothing to do for these outputs.
  bool are_wanted([[maybe_unused]] std::int64_t first, [[maybe_unused]] std::int64_t count) {
    if constexpr (requires { unwatched(accumulator).choose(writer(), first, count); })
      return unwatched(accumulator).choose(writer(), first, count);
    return true;
  }

  void finish(std::int64_t first, TermCounts terms) {
    accumulator.finish(writer().with_terms(terms), first);
    if constexpr (requires { unwatched(accumulator).has_doubts(); }) {
      if (unwatched(accumulator).has_doubts())
        needs_fallback_->store(true, std::memory_order_relaxed);
    }
  }

  Accumulator accumulator;

 private:
  struct Output {
    static std::int64_t scratch_bytes(const ReducePlan& plan, std::int64_t width) {
      return OutputScatter::scratch_bytes(plan) + ResultWriter::scratch_bytes(width);
    }
    Output(const ReducePlan& plan, std::byte* first, bool streams, Arena& arena, std::int64_t width)
        : scatter(plan, first, streams, arena), writer(plan, scatter, arena, width) {}

    OutputScatter scatter;
    ResultWriter writer;
  };

  std::atomic<bool>* needs_fallback_;
  Output results_;
  std::optional<Output> indices_;
};

}  // namespace flipfold::detail::cpu
