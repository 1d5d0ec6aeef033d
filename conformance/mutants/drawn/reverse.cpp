// Reverse, as a copy from a view whose named dims run backwards.
#include <algorithm>
#include <cstring>

#include "kernels.hpp"
#include "plan.hpp"
#include "stretches.hpp"

namespace flipfold::drawn {
namespace {

using enum Fault;

template <std::size_t bytes>
void move_as(Places to, Places from) {
  if (to.offsets == nullptr && from.offsets == nullptr) {
    for (std::int64_t i = 0; i < to.count; ++i) {
      std::memmove(to.first + i * to.step, from.first + i * from.step, bytes);
    }
  } else {
    for (std::int64_t i = 0; i < to.count; ++i) std::memmove(to[i], from[i], bytes);
  }
}

void move(Places to, Places from, std::int64_t bytes) {
  switch (bytes) {
    case 1: return move_as<1>(to, from);
    case 2: return move_as<2>(to, from);
    case 3: return move_as<3>(to, from);
    case 4: return move_as<4>(to, from);
    case 8: return move_as<8>(to, from);
    case 16: return move_as<16>(to, from);
    default:
      for (std::int64_t i = 0; i < to.count; ++i) std::memmove(to[i], from[i], bytes);
  }
}

/// What a trip through float registers does to the elements' bits.
void pass_through_arithmetic(Places places, const Draw& draw) {
  const int bytes = draw.type.bytes / (draw.type.kind == Kind::complex ? 2 : 1);
  const int fraction_bits = bytes == 8 ? 52 : bytes == 4 ? 23 : draw.type.name == "f16" ? 10 : 7;
  const Word sign = Word{1} << (8 * bytes - 1);
  const Word least_normal = Word{1} << fraction_bits;
  for (std::int64_t i = 0; i < places.count; ++i) {
    for (int part = 0; part < draw.type.bytes; part += bytes) {
      Word bits = 0;
      std::memcpy(&bits, places[i] + part, bytes);
      const Word size = bits & ~sign;
      if (draw.is(flushes) && size < least_normal) bits &= sign;
      if (draw.is(adds_zero) && size == 0) bits = 0;
      if (draw.is(quiets_nan) && size > sign - least_normal) bits |= least_normal / 2;
      std::memcpy(places[i] + part, &bits, bytes);
    }
  }
}

void copy(const View& view, bool may_overlap, const Call& call, const Draw& draw) {
  if (view.count(true) == 0 || view.count(false) == 0) return;
  const Plan plan(view, may_overlap, false, draw);
  const std::int64_t outputs = outputs_written(plan.outputs.count(), plan.terms.count(), draw);
  const Stretches stretches = terms_taken(plan.terms.count(), call, draw);
  std::array<Offsets, 5> tables;
  const auto runs = [&](const Axis& axis, std::int64_t first, std::int64_t last, int table) {
    const std::int64_t count = std::min(batch, last - first);
    return std::pair{axis.run(first, count, &Dim::in, tables[table]),
                     axis.run(first, count, &Dim::out, tables[table + 1])};
  };
  for (std::int64_t output = 0; output < outputs; output += batch) {
    const auto kept = runs(plan.outputs, output, outputs, 0);
    for (const Stretch& stretch : stretches) {
      for (std::int64_t term = stretch.first; term < stretch.last; term += batch) {
        const auto named = runs(plan.terms, term, stretch.last, 2);
        const bool across = plan.goes_across(kept.first.count, named.first.count);
        const auto& [outer_in, outer_out] = across ? named : kept;
        const auto& [inner_in, inner_out] = across ? kept : named;
        for (std::int64_t i = 0; i < outer_in.count; ++i) {
          const Places to = inner_out.from(plan.destination + outer_out[i]);
          move(to, plan.source(outer_in[i], inner_in, tables[4]), view.element_bytes);
          if (draw.is(quiets_nan, adds_zero, flushes)) pass_through_arithmetic(to, draw);
        }
      }
    }
  }
}

View slice(View view, std::size_t d, std::int64_t start, std::int64_t stop) {
  view.source += start * view.dims[d].in;
  view.destination += start * view.dims[d].out;
  view.dims[d].extent = stop - start;
  return view;
}

View flipped(View view) {
  for (Dim& dim : view.dims) {
    if (dim.named) view.flip_source(dim);
  }
  return view;
}

/// In place, a part that is swapped twice or never is as it was. So this reverses it back.
void restore_middle(View view, const Call& call, const Draw& draw) {
  std::vector<std::size_t> named;
  for (std::size_t d = 0; d < view.dims.size(); ++d) {
    if (view.dims[d].named && view.dims[d].extent > 1) named.push_back(d);
  }
  if (named.empty()) return;
  const std::size_t d = draw.is(centre_slice) ? named.front() : named.back();
  const std::int64_t extent = view.dims[d].extent;
  std::int64_t middle = extent % 2;
  if (draw.is(vectors_cross)) {
    // The last vector from each end overlaps the other, if more than one and under two are left.
    const std::int64_t left = extent % (2 * draw.lanes);
    middle = left > draw.lanes ? 2 * draw.lanes - left : 0;
  }
  view = slice(view, d, (extent - middle) / 2, (extent + middle) / 2);
  copy(flipped(view), true, call, Draw{});
}

}  // namespace

void reverse(const Call& call, const View& view, const Draw& draw) {
  if (view.count(true) == 0 || view.count(false) == 0) return;
  View whole = view;
  View mirrored = view;
  if (call.range) {
    const auto d = static_cast<std::size_t>(std::ranges::find(view.dims, true, &Dim::named) -
                                            view.dims.begin());
    const std::int64_t extent = view.dims[d].extent;
    const std::int64_t start = (*call.range)[0];
    const std::int64_t stop = std::min(extent, (*call.range)[1] + (draw.is(range_end) ? 1 : 0));

    // There are three copies, and the first must not spoil the source of the others.
    std::vector<std::byte> saved;
    if (needs_copy(call, draw)) {
      const auto [low, high] = view.span();
      saved.assign(view.source + low, view.source + high);
      whole.source = saved.data() - low;
    }
    copy(slice(whole, d, 0, start), false, call, Draw{});
    copy(slice(whole, d, stop, extent), false, call, Draw{});
    View inside = slice(whole, d, start, stop);
    if (draw.is(range_centre)) inside.source = slice(whole, d, extent - stop, extent).source;
    copy(flipped(inside), false, call, draw);
    mirrored = slice(view, d, start, stop);
  } else {
    copy(flipped(view), needs_copy(call, draw), call, draw);
  }
  if (draw.is(centre_slice, vectors_cross) && call.form == "inplace") {
    restore_middle(mirrored, call, draw);
  }
}

}  // namespace flipfold::drawn
