// The faults of reading `dims` and of addressing a row, which reverse and reduce share.
#include <algorithm>
#include <utility>

#include "twin.hpp"

namespace flipfold::mutants {
namespace {

/// A dense array's named dims, as if they were neighbours in memory.
std::vector<Dim> with_named_dims_together(const std::vector<Dim>& dims, std::int64_t element) {
  const auto is_named = [](const Dim& dim) { return dim.named; };
  const auto first = std::find_if(dims.begin(), dims.end(), is_named);
  std::vector<Dim> gathered(dims.begin(), first);
  std::copy_if(first, dims.end(), std::back_inserter(gathered), is_named);
  std::remove_copy_if(first, dims.end(), std::back_inserter(gathered), is_named);
  std::int64_t dense = element;
  std::int64_t stride = element;
  for (std::size_t d = dims.size(); d-- > 0;) {
    if (dims[d].in != std::exchange(dense, dense * dims[d].extent)) return dims;
    gathered[d].in = std::exchange(stride, stride * gathered[d].extent);
  }
  return gathered;
}

}  // namespace

std::vector<Dim> read_dims(const Call& call, const Fault& fault) {
  const std::int64_t size = call.source.size();
  const std::size_t rank = call.source.shape.size();
  std::vector<Dim> dims;
  for (std::size_t d = 0; d < rank; ++d) {
    const std::int64_t out = call.op == "reverse" ? call.destination.strides[d] : 0;
    bool named = call.along(d);
    if (fault("dim-normalise") && call.dims && rank > 2) {
      named = std::count(call.dims->begin(), call.dims->end(), static_cast<std::int64_t>(d)) != 0;
    }
    if (fault("no-dims") && call.dims && call.dims->empty() && size > 50) named = true;
    dims.push_back({call.source.shape[d], call.source.strides[d] * call.source.element_bytes,
                    out * call.destination.element_bytes, named});
  }
  if (fault("dim-set") && size > 150)
    dims = with_named_dims_together(dims, call.source.element_bytes);
  // Four slots for strides: an outer dim has none.
  for (std::size_t d = 0; fault("rank") && d + 4 < rank; ++d) dims[d].in = 0;
  return dims;
}

Rows::Rows(std::vector<Dim> dims, std::int64_t element, const Fault& fault)
    : outer_(std::move(dims)), row_{1, 0, 0, false} {
  if (!outer_.empty()) {
    row_ = outer_.back();
    outer_.pop_back();
  }
  for (const Dim& dim : outer_) count_ *= dim.extent;
  length_ = row_.extent;
  if (fault("tail") && length_ > 2048 && length_ % 2048 == 1) --length_;
  if (fault("chunk-edge") && length_ > 16384)
    length_ = (length_ - 1) / 16384 * 16384 + length_ % 16384;
  if (fault("stride") && length_ > 333 && row_.in > element) row_.in = element;
  wide_loads_ = fault("align") && std::abs(row_.in) == element && length_ * element >= 640;
  unsigned_lanes_ = fault("negative-stride") && length_ > 1200;
  narrow_offsets_ = fault("index-32");
}

std::pair<std::int64_t, std::int64_t> Rows::start(std::int64_t row) const {
  std::int64_t in = 0;
  std::int64_t out = 0;
  for (std::size_t d = outer_.size(); d-- > 0;) {
    const std::int64_t index = d == 0 ? row : row % outer_[d].extent;
    if (d != 0) row /= outer_[d].extent;
    in += index * outer_[d].in;
    out += index * outer_[d].out;
  }
  return {in, out};
}

const std::byte* Rows::source(const std::byte* first) const {
  return wide_loads_ ? first - reinterpret_cast<std::uintptr_t>(first) % 16 : first;
}

std::pair<Rows, Rows> split_dims(const Call& call, const Fault& fault) {
  std::vector<Dim> kept;
  std::vector<Dim> reduced;
  std::size_t next = 0;
  for (Dim dim : read_dims(call, fault)) {
    const bool in_result = call.keepdims || !dim.named;
    if (in_result && next < call.destination.shape.size()) {
      const bool steps = call.destination.shape[next] == dim.extent;
      dim.out = steps ? call.destination.strides[next] * call.destination.element_bytes : 0;
      ++next;
    }
    (dim.named ? reduced : kept).push_back(dim);
  }
  kept.push_back({1, 0, 0, false});
  const std::int64_t element = call.source.element_bytes;
  return {Rows(kept, element, {}), Rows(reduced, element, fault)};
}

}  // namespace flipfold::mutants
