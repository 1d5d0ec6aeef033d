#include "judge/loops.hpp"

#include <functional>

#include "judge/folds.hpp"
#include "judge/hay.hpp"

namespace flipfold::conformance {
namespace {

Comparison compare_reverse(const Case& c, const Memory& before, const Memory& after) {
  const Place& source = before.source;
  const Place& out = after.destination;
  const std::int64_t size = c.element.size;
  const Index positions = row_major_strides(c.shape);
  const std::vector<bool> named = named_dims(c);
  Comparison comparison{.could_fail = true};

  // The part of the array that lies in `range` along each named dim, or all of it.
  const auto compare = [&](std::optional<Range> range, bool flipped) {
    std::vector<StridedDim> dims;
    Offsets start{source.first, out.first, 0};
    for (std::size_t d = 0; d < c.shape.size(); ++d) {
      const Range part = named[d] && range ? *range : Range(0, c.shape[d]);
      if (c.shape[d] == 1 && part.stop > part.start) continue;
      StridedDim& dim = dims.emplace_back(StridedDim{
          part.stop - part.start, {source.strides[d] * size, out.strides[d] * size, positions[d]}});
      start = start.plus(dim.stride, part.start);
      if (!named[d] || !flipped) continue;
      start.in += (dim.extent - 1) * dim.stride.in;
      dim.stride.in = -dim.stride.in;
    }
    const Runs runs(dims);
    with_known_size(size, [&, from = before.at(source, 0), to = after.at(out, 0)](auto bytes) {
      runs.for_each(start,
                    [&, stride = runs.along.stride](const Offsets& first, std::int64_t count) {
                      for (std::int64_t i = comparison.wrong ? count : 0; i < count; ++i) {
                        const Offsets at = first.plus(stride, i);
                        if (std::memcmp(from + at.in, to + at.out, bytes) == 0) continue;
                        comparison.wrong =
                            WrongOutput{at.position, format_literal(from + at.in, c.element, true)};
                        return;
                      }
                    });
    });
  };
  compare(c.range, true);
  if (c.range) {
    const auto dim = std::find(named.begin(), named.end(), true) - named.begin();
    compare(Range(0, c.range->start), false);
    compare(Range(c.range->stop, c.shape[dim]), false);
  }
  return comparison;
}

/// A reduction's dims, and where it starts. A complex sum and a `minmax` are each two of these.
struct Reduction {
  std::vector<StridedDim> kept;
  std::vector<StridedDim> reduced;
  const std::byte* source;
  const std::byte* destination;
  std::int64_t first_position;
  Hay hay;
};

Reduction reduction_of(const Case& c, const Memory& before, const Memory& after, int part) {
  const Place& source = before.source;
  const Place& out = after.destination;
  Reduction reduction{
      {}, {}, before.at(source, source.first), after.at(out, out.first), 0, Hay(c, source)};
  if (c.op == Op::minmax) {
    reduction.destination += part * out.strides.back() * out.element.size;
    reduction.first_position = part;
  } else {
    reduction.source += part * c.element.size / 2;
    reduction.destination += part * out.element.size / 2;
  }
  const std::vector<bool> named = named_dims(c);
  const Index positions = row_major_strides(out.shape);
  const Index source_positions = row_major_strides(c.shape);
  std::int64_t terms = element_count(reduced_shape(c));
  for (std::size_t d = 0, o = 0; d < c.shape.size(); o += !named[d] || c.keepdims ? 1 : 0, ++d) {
    if (c.shape[d] == 1) continue;
    const std::int64_t in = source.strides[d] * c.element.size;
    if (named[d]) {
      terms /= std::max<std::int64_t>(c.shape[d], 1);
      reduction.reduced.push_back({c.shape[d], {in, 0, terms, source_positions[d]}});
    } else {
      reduction.kept.push_back(
          {c.shape[d], {in, out.strides[o] * out.element.size, positions[o], source_positions[d]}});
    }
  }
  return reduction;
}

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
      Allowed allowed = folds_[k].allowed(states_[k][i]);
      comparison_.could_fail |= !std::isinf(allowed.tolerance);
      allowed.tolerance += folds_[k].rules.flush_allowance;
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

/// `affine` and `tally`, which take their terms in order.
Comparison compare_user_operator(const Case& c, const Reduction& reduction) {
  const auto size = static_cast<std::size_t>(c.element.size);
  const bool is_affine = c.user == UserOperator::affine;
  // A total's byte is the function a x + b. For `tally` only b is used.
  std::vector<std::uint8_t> a(size);
  std::vector<std::uint8_t> b(size);
  Bytes total(size);
  Comparison comparison{.could_fail = true};
  for_each_offset(reduction.kept, {}, [&](const Offsets& output) {
    if (comparison.wrong) return;
    for (std::size_t i = 0; i < size; ++i) {
      const auto start =
          static_cast<std::uint8_t>(c.init      ? std::get<std::int64_t>(c.init->value()) + i
                                    : is_affine ? 0x10
                                                : 0);
      a[i] = start / 16;
      b[i] = start;
    }
    for_each_offset(reduction.reduced, {output.in},
                    [&, a = a.data(), b = b.data()](const Offsets& term) {
                      for (std::size_t i = 0; i < size; ++i) {
                        const auto x = static_cast<std::uint8_t>(reduction.source[term.in + i]);
                        a[i] *= x / 16 | 1;
                        b[i] = is_affine ? b[i] * (x / 16 | 1) + x : b[i] + 3 * x + 1;
                      }
                    });
    for (std::size_t i = 0; i < size; ++i)
      total[i] = static_cast<std::byte>(is_affine ? a[i] % 16 * 16 + b[i] % 16 : b[i]);
    if (std::memcmp(total.data(), reduction.destination + output.out, size) != 0)
      comparison.wrong =
          WrongOutput{output.position, format_literal(total.data(), c.element, true)};
  });
  return comparison;
}

void compare_part(const Reduction& reduction, std::span<const Rules> rules,
                  Comparison& comparison) {
  const auto check = [&]<class Fold>() {
    OutputChecker<Fold>(reduction, rules, comparison).check();
  };
  const bool real = is_float(rules[0].accumulator);
  using folds::Integers;
  switch (rules[0].op) {
    case Op::mean: return check.operator()<folds::FloatSum>();
    case Op::sum:
      if (real) return check.operator()<folds::FloatSum>();
      [[fallthrough]];
    case Op::count: return check.operator()<Integers<std::plus<>, 0>>();
    case Op::prod:
      if (real) return check.operator()<folds::FloatProduct>();
      return check.operator()<Integers<std::multiplies<>, 1>>();
    case Op::all:
    case Op::bit_and: return check.operator()<Integers<std::bit_and<>, UINT64_MAX>>();
    case Op::any:
    case Op::bit_or: return check.operator()<Integers<std::bit_or<>, 0>>();
    case Op::bit_xor: return check.operator()<Integers<std::bit_xor<>, 0>>();
    case Op::min:
    case Op::max:
    case Op::minmax:
    case Op::argmin:
    case Op::argmax: return check.operator()<folds::Extreme>();
  }
}

}  // namespace

bool has_loops(const Case& c) {
  if (c.exact || c.user == UserOperator::paired) return false;
  // With no terms, a call can be valid under one convention and not under another.
  return element_count(c.shape) > 0 ||
         (element_count(destination_shape(c)) > 0 && invalid_arguments(c, INT32_MAX).empty());
}

Comparison compare_by_loops(const Case& c, const Memory& before, const Memory& after,
                            std::span<const Convention> conventions) {
  if (!c.op) return compare_reverse(c, before, after);
  if (c.user) return compare_user_operator(c, reduction_of(c, before, after, 0));
  Comparison comparison;
  const int parts = c.op == Op::minmax || is_complex(c.element.dtype) ? 2 : 1;
  for (int part = 0; part < parts && !comparison.wrong; ++part) {
    std::vector<Rules> all;
    for (const Convention& convention : conventions) {
      Rules& rules = all.emplace_back(rules_of(c, convention.differences, part));
      if (!convention.flushes_subnormals) rules.flush_allowance = 0;
      if (c.op == Op::minmax) rules.op = part == 0 ? Op::min : Op::max;
      if (detail::facts(*c.op).result == detail::ResultRule::truth || c.op == Op::count)
        rules.map = Map::nonzero;
      // A target may declare narrower positions.
      if (!is_complex(c.element.dtype)) rules.result = after.destination.element.dtype;
    }
    compare_part(reduction_of(c, before, after, part), all, comparison);
  }
  return comparison;
}

}  // namespace flipfold::conformance
