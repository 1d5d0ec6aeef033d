// Judges the outputs of a large reduction, by a fold: its operator as a plain scalar loop.
//
// A fold takes its terms in any order. It is an aggregate whose first member is `Rules rules`,
// with:
//
//   Term, State                    one term, and the state of one output
//   none, start()                  the state of no terms, and the same with any `init`
//   load(run, terms)               calls load_terms
//   add(state, term, position)
//   merge(state, other, position)  adds a state that started as `none`
//   allowed(state)                 the spec's value and tolerance
//   is_plainly_right(state, got)   a quick test that saves calling `allowed`. It may say false
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "oracle/comparison.hpp"
#include "oracle/reduction.hpp"
#include "oracle/selection_checker.hpp"
#include "oracle/terms.hpp"

namespace flipfold::conformance {

/// Checks a run of outputs at a time, so that it needs no memory for all of them.
template <class Fold>
class OutputChecker {
 public:
  OutputChecker(const Reduction& reduction, std::span<const Rules> conventions,
                Comparison& comparison)
      : reduction_(reduction),
        outputs_(reduction.kept),
        terms_(reduction.reduced),
        comparison_(comparison),
        states_(conventions.size()),
        hay_states_(conventions.size() * reduction.hay.period()) {
    for (const Rules& rules : conventions) folds_.push_back({rules});
  }

  void check() {
    outputs_.for_each({0, 0, reduction_.first_position},
                      [&](const Offsets& first, std::int64_t count) {
                        for (std::vector<State>& states : states_) states.clear();
                        for (std::int64_t i = 0; i < count && !comparison_.wrong; ++i) {
                          // Once some output has needed a convention, the rest most likely follow
                          // it too.
                          const std::size_t likely = comparison_.convention;
                          if (states_[likely].empty()) fold(likely, first, count);
                          const std::byte* const got =
                              reduction_.destination + first.plus(outputs_.along.stride, i).out;
                          if (folds_[likely].is_plainly_right(states_[likely][i], got)) {
                            comparison_.could_fail = true;
                          } else {
                            check_by_the_spec(first, count, i);
                          }
                        }
                      });
  }

 private:
  using State = typename Fold::State;

  void check_by_the_spec(const Offsets& first, std::int64_t count, std::int64_t i) {
    const Offsets at = first.plus(outputs_.along.stride, i);
    const Element type = folds_[0].rules.result;
    for (std::size_t k = 0; k < folds_.size(); ++k) {
      if (states_[k].empty()) fold(k, first, count);
      const Allowed allowed =
          folds_[k].allowed(states_[k][i]).widened(folds_[k].rules.flush_allowance);
      comparison_.could_fail |= !std::isinf(allowed.tolerance);
      if (!accepts(allowed, reduction_.destination + at.out, type, 0)) continue;
      comparison_.convention = std::max(comparison_.convention, k);
      return;
    }
    comparison_.wrong = wrong_output(at.position, folds_[0].allowed(states_[0][i]), type);
  }

  /// The states of `count` outputs, under one convention.
  void fold(std::size_t convention, const Offsets& first, std::int64_t count) {
    const Fold fold = folds_[convention];
    std::vector<State>& states = states_[convention];
    states.assign(static_cast<std::size_t>(count), fold.start());
    typename Fold::Term* const loaded = loaded_.data();
    if (makes_better_runs(outputs_.along, terms_.along)) {
      for_each_offset(reduction_.reduced, {first.in, 0, 0}, [&](const Offsets& term) {
        fold.load({reduction_.source + term.in, outputs_.along.stride.in, count}, loaded);
        for (std::int64_t i = 0; i < count; ++i) fold.add(states[i], loaded[i], term.position);
      });
      return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      const Offsets output = first.plus(outputs_.along.stride, i);
      terms_.for_each({output.in, 0, 0, output.source_position}, [&](const Offsets& term,
                                                                     std::int64_t length) {
        const auto phase = length < longest_run
                               ? std::nullopt
                               : reduction_.hay.phase(term.source_position,
                                                      terms_.along.stride.source_position, length);
        if (!phase) {
          states[i] = with_run(fold, states[i], term, length);
          return;
        }
        std::optional<State>& known = hay_states_[convention * reduction_.hay.period() + *phase];
        if (!known) known = with_run(fold, Fold::none, {term.in}, length);
        fold.merge(states[i], *known, term.position);
      });
    }
  }

  State with_run(const Fold& fold, State state, const Offsets& first, std::int64_t length) {
    const Offsets stride = terms_.along.stride;
    typename Fold::Term* const loaded = loaded_.data();
    fold.load({reduction_.source + first.in, stride.in, length}, loaded);
    for (std::int64_t t = 0; t < length; ++t)
      fold.add(state, loaded[t], first.position + t * stride.position);
    return state;
  }

  const Reduction& reduction_;
  Runs outputs_;
  Runs terms_;
  Comparison& comparison_;
  std::vector<Fold> folds_;                       ///< One for each convention.
  std::vector<std::vector<State>> states_;        ///< Likewise. Empty until it is needed.
  std::vector<std::optional<State>> hay_states_;  ///< Of a full run, for each convention and phase.
  std::vector<typename Fold::Term> loaded_ = std::vector<typename Fold::Term>(longest_run);
};

template <class Fold>
void compare_by(const Reduction& reduction, std::span<const Rules> rules, Comparison& comparison) {
  if (reduction.leaves_terms_out()) return compare_selected_by<Fold>(reduction, rules, comparison);
  OutputChecker<Fold>(reduction, rules, comparison).check();
}

template <class ForFloats, class ForIntegers>
void compare_by_type(const Reduction& reduction, std::span<const Rules> rules,
                     Comparison& comparison) {
  const auto compare =
      is_float(rules[0].accumulator) ? compare_by<ForFloats> : compare_by<ForIntegers>;
  compare(reduction, rules, comparison);
}

}  // namespace flipfold::conformance
