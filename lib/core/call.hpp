// A call that has been checked and planned: all that a back end is given. Running, preparing and
// explaining therefore share one path. Only the calls in cpu/small_calls.hpp run with no plan.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "core/checks.hpp"
#include "core/custom_plan.hpp"
#include "core/reduce_plan.hpp"
#include "core/reverse_plan.hpp"
#include "flipfold/queue.hpp"

namespace flipfold::detail {
namespace cpu {

class ExactTotals;

}  // namespace cpu

/// The first elements of a call's arrays, and its knobs. A plan's offsets count from these.
struct Operands {
  Address destination;
  Address source;
  Knobs knobs;
  Address second = {};  ///< The weights of a ReducePlan, or the other source of a CustomPlan.
  Address mask = {};
  Address offsets = {};  ///< Of segments.
  Address indices = {};
  /// Where the CPU adds an unrounded sum. The plan's destination is then a dense array of f64s that
  /// does not exist, and only numbers the outputs.
  cpu::ExactTotals* totals = nullptr;
};

struct Call {
  /// As an aggregate it would first be cleared, which takes as long as a small call.
  template <class Kind>
  Call(const Kind& made, const Operands& on, const Queue& in)
      : plan(made), operands(on), queue(in) {}
  template <class Kind>
  Call(const Kind& made, const Operands& on, const Queue& in, const Move& copy)
      : plan(made), operands(on), queue(in), from_temporary(copy) {}

  std::variant<ReversePlan, ReducePlan, CustomPlan> plan;
  Operands operands;
  Queue queue;
  /// Set if `plan` cannot write the destination directly, as when that overlaps the source. It
  /// then writes a dense temporary, which is the input of this move to the destination.
  std::optional<Move> from_temporary;
  /// The destination is a new Array, which the device's own queue will read.
  bool allocated = false;
};

/// The move from a `dense` temporary to a destination of its shape, which is not empty.
inline Move plan_copy(const Layout& destination, const Layout& dense) {
  return plan_reverse(destination, dense, {}, false).moves[0];
}

inline std::string to_string(const Call& call) {
  return std::visit([](const auto& plan) { return to_string(plan); }, call.plan) +
         (call.from_temporary ? "then: copy from that temporary\n" : "");
}

}  // namespace flipfold::detail
