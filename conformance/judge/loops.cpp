#include "judge/loops.hpp"

#include <functional>

#include "operators/operator_checks.hpp"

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

Reduction reduction_of(const Case& c, const Memory& before, const Memory& after, int part) {
  const Place& source = before.source;
  const Place& out = after.indices && part == 1 ? *after.indices : after.destination;
  Reduction reduction{
      {}, {}, before.at(source, source.first), after.at(out, out.first), 0, Hay(c, source)};
  if (results_of(c) > 1) {
    reduction.destination += part * out.strides.back() * out.element.size;
    reduction.first_position = part;
  } else if (is_complex(c.element.dtype)) {
    reduction.source += part * c.element.size / 2;
    reduction.destination += part * out.element.size / 2;
  }
  const std::vector<bool> named = named_dims(c);
  const Index positions = row_major_strides(out.shape);
  const Index source_positions = row_major_strides(c.shape);
  std::int64_t terms = element_count(reduced_shape(c));
  const auto strides_of = [&](const std::optional<Place>& side, const std::byte*& first) {
    if (!side) return Index(c.shape.size());
    first = before.at(*side, side->first);
    return side->broadcast_to(c.shape).strides;
  };
  const Index mask = strides_of(before.where, reduction.mask);
  const Index weights = strides_of(before.weights, reduction.weights);
  reduction.skips_nan = c.skip_nan && is_float(c.element.dtype);
  reduction.offsets = segment_offsets(c);
  const bool keeps_dims = c.keepdims || !c.segments.empty();
  for (std::size_t d = 0, o = 0; d < c.shape.size(); o += !named[d] || keeps_dims ? 1 : 0, ++d) {
    const bool is_cut = named[d] && !c.segments.empty();
    if (is_cut) reduction.segment_stride = {0, out.strides[o] * out.element.size, positions[o]};
    if (c.shape[d] == 1 && !is_cut) continue;
    Offsets stride{source.strides[d] * c.element.size, 0, 0, source_positions[d], mask[d],
                   weights[d] * c.element.size};
    if (named[d]) {
      stride.position = terms /= std::max<std::int64_t>(c.shape[d], 1);
    } else {
      stride.out = out.strides[o] * out.element.size;
      stride.position = positions[o];
    }
    (named[d] ? reduction.reduced : reduction.kept).push_back({c.shape[d], stride});
  }
  return reduction;
}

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

}  // namespace

bool has_loops(const Case& c) {
  if (c.exact || gives_u64(c.user)) return false;
  // With no terms, a call can be valid under one convention and not under another.
  return element_count(c.shape) > 0 ||
         (element_count(destination_shape(c)) > 0 && invalid_arguments(c, INT32_MAX).empty());
}

Comparison compare_by_loops(const Case& c, const Memory& before, const Memory& after,
                            std::span<const Convention> conventions) {
  if (!c.op) return compare_reverse(c, before, after);
  if (c.user) return compare_user_operator(c, reduction_of(c, before, after, 0));
  Comparison comparison;
  const int parts = is_complex(c.element.dtype) || c.indices ? 2 : results_of(c);
  for (int part = 0; part < parts && !comparison.wrong; ++part) {
    const bool is_index = c.indices && part == 1;
    std::vector<Rules> all;
    for (const Convention& convention : conventions) {
      Rules& rules = all.emplace_back(rules_of(c, convention.differences, is_index ? 0 : part));
      if (!convention.flushes_subnormals) rules.flush_allowance = 0;
      const detail::ResultRule rule = detail::facts(*c.op).result;
      if (rule == detail::ResultRule::truth || rule == detail::ResultRule::tally)
        rules.map = Map::nonzero;
      // A target may declare narrower positions.
      if (!is_complex(c.element.dtype)) rules.result = after.destination.element.dtype;
      if (!is_index) continue;
      rules.op = c.op == Op::min ? Op::argmin : Op::argmax;
      rules.result = DType::i64;
      rules.terms = element_count(rules.reduced_shape);
      rules.init.reset();
      rules.flush_allowance = 0;
    }
    checks_of(*c.op).compare(reduction_of(c, before, after, part), all, comparison);
    if (comparison.wrong) comparison.wrong->is_index = is_index;
  }
  return comparison;
}

}  // namespace flipfold::conformance
