// Judges a large reduction that has a mask, weights or segments, or skips NaNs. It uses the folds
// of output_checker.hpp, one output at a time, since each has its own number of terms.
//
// A fold for weights has `weigh(state, term, weight)` in place of `add`.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "oracle/comparison.hpp"
#include "oracle/reduction.hpp"
#include "oracle/terms.hpp"

namespace flipfold::conformance {

template <class Fold>
class SelectionChecker {
 public:
  SelectionChecker(const Reduction& reduction, std::span<const Rules> conventions,
                   Comparison& comparison)
      : reduction_(reduction),
        conventions_(conventions),
        terms_(reduction.reduced),
        comparison_(comparison),
        folds_(conventions.size()),
        unmapped_(conventions[0]) {
    unmapped_.map = Map::identity;
  }

  void check() {
    for_each_offset(reduction_.kept, {0, 0, reduction_.first_position}, [&](const Offsets& output) {
      if (reduction_.offsets.empty()) return check_output(output);
      const Index& offsets = reduction_.offsets;
      for (std::int64_t j = 0; j + 1 < std::ssize(offsets); ++j) {
        Offsets at = output.plus(terms_.along.stride, offsets[j]);
        at.out = output.out + j * reduction_.segment_stride.out;
        at.position = output.position + j * reduction_.segment_stride.position;
        terms_.along.extent = offsets[j + 1] - offsets[j];
        check_output(at);
      }
    });
  }

 private:
  using State = typename Fold::State;
  using Term = typename Fold::Term;

  void check_output(const Offsets& at) {
    if (comparison_.wrong) return;
    const std::byte* const got = reduction_.destination + at.out;
    const Element type = conventions_[0].result;
    Allowed due{};
    for (std::size_t k = 0; k < conventions_.size(); ++k) {
      State state = fold_for(k, 1).start();
      const std::int64_t selected = add_terms(fold_for(k, 1), state, at);
      const Fold& fold = fold_for(k, selected);
      if (selected == 0) state = fold.start();
      const bool is_right = fold.is_plainly_right(state, got);
      const Allowed allowed = is_right ? Allowed{} : fold.allowed(state);
      if (k == 0) due = allowed;
      comparison_.could_fail |= !std::isinf(allowed.tolerance);
      if (!is_right && !accepts(allowed.widened(fold.rules.flush_allowance), got, type, 0))
        continue;
      comparison_.convention = std::max(comparison_.convention, k);
      return;
    }
    comparison_.wrong = wrong_output(at.position, due, type);
  }

  const Fold& fold_for(std::size_t convention, std::int64_t selected) {
    std::map<std::int64_t, Fold>& known = folds_[convention];
    if (const auto found = known.find(selected); found != known.end()) return found->second;
    Rules rules = conventions_[convention];
    rules.terms = selected + (rules.init ? 1 : 0);
    return known.emplace(selected, Fold{rules}).first->second;
  }

  /// Returns how many were selected.
  std::int64_t add_terms(const Fold& fold, State& total, const Offsets& output) {
    State state = total;
    std::int64_t selected = 0;
    const Offsets stride = terms_.along.stride;
    terms_.for_each({output.in, 0, 0, 0, output.mask, output.weight}, [&](const Offsets& first,
                                                                          std::int64_t count) {
      const TermRun run{reduction_.source + first.in, stride.in, count};
      fold.load(run, loaded_.data());
      const std::int64_t listed = list_selected(run, first.mask, stride.mask);
      selected += listed;
      if constexpr (requires { &Fold::weigh; }) {
        load_terms(unmapped_, {reduction_.weights + first.weight, stride.weight, count},
                   weights_.data());
        for (const int i : std::span(places_).first(listed))
          fold.weigh(state, loaded_[i], weights_[i]);
      } else {
        for (const int i : std::span(places_).first(listed))
          fold.add(state, loaded_[i], first.position + i * stride.position);
      }
    });
    total = state;
    return selected;
  }

  /// Fills `places_`, with no branch on the data, and returns how many it has.
  std::int64_t list_selected(const TermRun& run, std::int64_t mask, std::int64_t mask_stride) {
    if (reduction_.skips_nan) load_terms(unmapped_, run, elements_.data());
    std::int64_t listed = 0;
    for (int i = 0; i < run.count; ++i) {
      places_[listed] = i;
      const int is_in =
          reduction_.mask == nullptr || reduction_.mask[mask + i * mask_stride] != std::byte{0};
      listed += is_in & static_cast<int>(!std::isnan(elements_[i]));
    }
    return listed;
  }

  const Reduction& reduction_;
  std::span<const Rules> conventions_;
  Runs terms_;
  Comparison& comparison_;
  std::vector<std::map<std::int64_t, Fold>> folds_;  ///< By convention, and by number of terms.
  Rules unmapped_;
  std::vector<Term> loaded_ = std::vector<Term>(longest_run);
  std::vector<Term> weights_ = std::vector<Term>(longest_run);
  std::vector<double> elements_ = std::vector<double>(longest_run);
  std::vector<int> places_ = std::vector<int>(longest_run);
};

template <class Fold>
void compare_selected_by(const Reduction& reduction, std::span<const Rules> rules,
                         Comparison& comparison) {
  SelectionChecker<Fold>(reduction, rules, comparison).check();
}

}  // namespace flipfold::conformance
