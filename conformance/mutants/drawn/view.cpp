#include "view.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace flipfold::drawn {
namespace {

using enum Fault;

bool is_named(const Dim& dim) { return dim.named; }

Path path_of(const View& view) {
  if (std::ranges::all_of(view.dims, is_named)) return Path::whole;
  if (std::ranges::none_of(view.dims, is_named)) return Path::general;
  if (std::is_partitioned(view.dims.rbegin(), view.dims.rend(), is_named)) return Path::rows;
  return std::ranges::is_partitioned(view.dims, is_named) ? Path::columns : Path::general;
}

/// The dims of extent above 1 that `wanted` accepts, innermost first.
template <class Wanted>
std::vector<Dim*> long_dims(View& view, Wanted wanted) {
  std::vector<Dim*> found;
  for (Dim& dim : view.dims) {
    if (dim.extent > 1 && wanted(dim)) found.insert(found.begin(), &dim);
  }
  return found;
}

void misread_dims(View& view, const Call& call, const Draw& draw) {
  const bool reverses = draw.op == Op::reverse;
  const std::vector<Dim*> named = long_dims(view, is_named);
  if (draw.is(dims_merged)) {
    for (std::size_t i = 1; i < named.size(); ++i) {
      if (reverses) {
        for (Dim* between = named[i]; between != named[i - 1]; ++between) between->named = true;
      } else if (named[i] + 1 != named[i - 1]) {
        named[i]->in = named[i - 1]->in * named[i - 1]->extent;
      }
    }
  }
  if (draw.is(negative_dim) && !call.range) {
    for (const std::int64_t number : call.dims.value_or(Integers{})) {
      if (number >= 0) continue;
      Dim& dim = view.dims[std::ssize(view.dims) + number];
      dim.named = !reverses;
      if (!reverses) dim.extent = std::min<std::int64_t>(dim.extent, 1);
    }
  }
  if (draw.is(no_dims) && call.dims && call.dims->empty()) {
    for (Dim& dim : view.dims) dim = {dim.extent, dim.in, reverses ? dim.out : 0, true};
  }
  if (draw.is(rank_slots)) {
    for (std::size_t d = 0; d + 4 < view.dims.size(); ++d) view.dims[d].in = 0;
  }
}

void misread_strides(View& view, const Call& call, const Draw& draw) {
  const std::vector<Dim*> dims = long_dims(view, [](const Dim&) { return true; });
  if (dims.empty()) return;
  const bool dense_rows = dims[0]->in == view.element_bytes;
  if (draw.is(wide_loads) && dense_rows) {
    const std::int64_t vector = std::clamp<std::int64_t>(draw.lanes * view.element_bytes, 16, 64);
    view.source -= call.source.offset % vector;
  }
  if (draw.is(inner_stride)) dims[0]->in = std::min(dims[0]->in, view.element_bytes);
  if (draw.is(row_pitch) && dense_rows && dims.size() > 1) {
    dims[1]->in = std::min(dims[1]->in, dims[0]->extent * view.element_bytes);
  }
  const std::vector<Dim*> written = long_dims(view, [](const Dim& dim) { return dim.out != 0; });
  if (draw.is(out_stride) && !written.empty()) {
    const std::int64_t dense = call.destination.element_bytes * (draw.op == Op::minmax ? 2 : 1);
    written[0]->out = std::min(written[0]->out, dense);
  }
  const std::vector<Dim*> named = long_dims(view, is_named);
  if (!named.empty() && named[0]->in < 0) {
    // The address is gigabytes away. This is how a device reports that, and it leaves no core file.
    if (draw.is(unsigned_lane)) throw std::runtime_error("an illegal memory access");
    if (draw.is(stride_sign)) view.flip_source(*named[0]);
  }
}

/// These faults are in a kernel for copies whose two sides are densest along different dims.
void misread_permutation(View& view, const Call& call, const Draw& draw) {
  const std::vector<Dim*> dims = long_dims(view, [](const Dim& dim) { return dim.in != 0; });
  if (dims.empty()) return;
  const auto densest = [&](std::int64_t Dim::* side) -> Dim& {
    return **std::ranges::min_element(dims, {},
                                      [=](const Dim* dim) { return std::abs(dim->*side); });
  };
  Dim& read = densest(&Dim::in);
  Dim& written = densest(&Dim::out);
  if (&read == &written) return;
  // A tile is a vector each way.
  const std::int64_t excess = written.extent % draw.lanes - read.extent % draw.lanes;
  if (draw.is(other_remainder) && read.extent % draw.lanes != 0 && excess > 0) {
    written.extent -= excess;
  }
  if (draw.is(other_extent)) written.extent = std::min(written.extent, read.extent);
  if (draw.is(flipped_first)) std::swap(read.named, written.named);
  if (draw.is(size_one_stride) && call.source.shape.back() == 1 &&
      call.source.strides.back() == 1) {
    written.in = std::min(written.in, view.element_bytes);
  }
}

}  // namespace

std::int64_t View::count(bool named) const {
  std::int64_t product = 1;
  for (const Dim& dim : dims) {
    if (dim.named == named && dim.extent == 0) return 0;
  }
  for (const Dim& dim : dims) {
    // Beside an extent of 0 on the other side, a product can be too large to hold.
    if (dim.named == named && __builtin_mul_overflow(product, dim.extent, &product)) {
      return INT64_MAX;
    }
  }
  return product;
}

std::pair<std::int64_t, std::int64_t> View::span() const {
  if (count(true) == 0 || count(false) == 0) return {0, 0};
  std::pair<std::int64_t, std::int64_t> ends{0, element_bytes};
  for (const Dim& dim : dims) (dim.in < 0 ? ends.first : ends.second) += dim.in * (dim.extent - 1);
  return ends;
}

void View::flip_source(Dim& dim) {
  source += dim.in * (dim.extent - 1);
  dim.in = -dim.in;
}

View view_of(const Call& call) {
  View view{call.source.data<std::byte>(),
            call.destination.data<std::byte>(),
            call.source.element_bytes,
            {}};
  const bool reverses = call.op == "reverse";
  // The stride of a dim of extent 1 may be anything, and so may overflow in bytes.
  for (std::size_t d = 0, out_d = 0; d < call.source.shape.size(); ++d) {
    Dim dim{call.source.shape[d], 0, 0, call.along(d)};
    const bool written = reverses || !dim.named;
    if (dim.extent > 1) dim.in = call.source.strides[d] * view.element_bytes;
    if (dim.extent > 1 && written) {
      dim.out = call.destination.strides[out_d] * call.destination.element_bytes;
    }
    if (written || call.keepdims || call.segments) ++out_d;
    view.dims.push_back(dim);
  }
  return view;
}

std::vector<std::string_view> selection_options(const Call& call) {
  std::vector<std::string_view> options;
  if (call.skip_nan) options.emplace_back("skip_nan");
  if (call.where) options.emplace_back("where");
  if (call.weights) options.emplace_back("weights");
  if (call.segments) options.emplace_back("segments");
  if (call.indices) options.emplace_back("indices");
  return options;
}

bool reaches_fault(const Call& call, const Draw& draw) {
  if (!draw.option.empty() && std::ranges::count(selection_options(call), draw.option) == 0) {
    return false;
  }
  const View view = view_of(call);
  if (call.op != op_names[static_cast<int>(draw.op)] ||
      type_named(call.source.type).name != draw.type.name || path_of(view) != draw.path) {
    return false;
  }
  const std::int64_t terms = call.range ? (*call.range)[1] - (*call.range)[0] : view.count(true);
  const auto [low, high] = view.span();
  switch (draw.recipe->measure) {
    case Measure::terms: return terms > draw.threshold;
    case Measure::outputs: return view.count(false) > draw.threshold;
    case Measure::elements: return view.count(true) * view.count(false) > draw.threshold;
    case Measure::span: return (high - low) / view.element_bytes > draw.threshold;
  }
  return false;
}

View faulty_view(const Call& call, const Draw& draw, PlanCache& cache) {
  View view = view_of(call);
  misread_dims(view, call, draw);
  misread_strides(view, call, draw);
  if (draw.is(other_remainder, other_extent, flipped_first, size_one_stride)) {
    misread_permutation(view, call, draw);
  }
  if (draw.is(stale_plan)) {
    Integers key = call.source.shape;
    key.push_back(view.element_bytes);
    Integers& strides = cache[key];
    for (std::size_t d = 0; d < view.dims.size(); ++d) {
      if (d == strides.size()) strides.push_back(view.dims[d].in);
      view.dims[d].in = strides[d];
    }
  }
  return view;
}

}  // namespace flipfold::drawn
