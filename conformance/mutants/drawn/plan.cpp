#include "plan.hpp"

#include <algorithm>
#include <cstdlib>

namespace flipfold::drawn {

Axis::Axis(const View& view, bool named, bool ordered) : count_(view.count(named)) {
  std::vector<Dim> dims;
  for (const Dim& dim : view.dims) {
    if (dim.named != named || dim.extent <= 1 || count_ == 0) continue;
    const auto is_finer = [&](const Dim& other) { return std::abs(other.in) < std::abs(dim.in); };
    dims.insert(ordered ? dims.end() : std::ranges::find_if(dims, is_finer), dim);
  }
  for (const Dim& dim : dims) {
    if (!dims_.empty() && inner().in == dim.in * dim.extent &&
        inner().out == dim.out * dim.extent) {
      dims_.back() = {inner().extent * dim.extent, dim.in, dim.out, named};
    } else {
      dims_.push_back(dim);
    }
  }
  if (dims_.empty()) dims_.push_back({1, 0, 0, named});
}

Run Axis::run(std::int64_t first, std::int64_t count, std::int64_t Dim::* side,
              Offsets& table) const {
  const std::int64_t step = inner().*side;
  const std::size_t last = dims_.size() - 1;
  if (last == 0) return {first * step, step, nullptr, count};

  std::array<std::int64_t, 32> index{};
  std::int64_t offset = 0;
  for (std::size_t d = dims_.size(); d-- > 0; first /= dims_[d].extent) {
    index[d] = first % dims_[d].extent;
    offset += index[d] * (dims_[d].*side);
  }
  const std::int64_t extent = inner().extent;
  if (index[last] + count <= extent) return {offset, step, nullptr, count};

  for (std::int64_t i = 0, column = index[last]; i < count; ++i) {
    table[i] = offset;
    offset += step;
    if (++column < extent) continue;
    column = 0;
    offset -= extent * step;
    for (std::size_t d = last; d-- > 0;) {
      offset += dims_[d].*side;
      if (++index[d] < dims_[d].extent) break;
      offset -= std::exchange(index[d], 0) * (dims_[d].*side);
    }
  }
  return {0, 0, table.data(), count};
}

Plan::Plan(const View& view, bool may_overlap, bool ordered, const Draw& draw)
    : outputs(view, false, false),
      terms(view, true, ordered && !draw.is(Fault::memory_order)),
      destination(view.destination),
      source_(view.source),
      lowest_(view.span().first),
      wraps_at_(draw.is(Fault::narrow_offset) ? draw.threshold * view.element_bytes : 0) {
  if (!may_overlap) return;
  copy_.assign(source_ + lowest_, source_ + view.span().second);
  source_ = copy_.data() - lowest_;
}

Places Plan::source(std::int64_t offset, const Run& run, Offsets& table) const {
  if (wraps_at_ == 0) return run.from(source_ + offset);
  for (std::int64_t i = 0; i < run.count; ++i) table[i] = (offset + run[i] - lowest_) % wraps_at_;
  return {source_ + lowest_, 0, table.data(), run.count};
}

bool Plan::goes_across(std::int64_t some_outputs, std::int64_t some_terms) const {
  constexpr std::int64_t few = 16;
  if (some_terms < few) return some_outputs > some_terms;
  if (std::min(some_outputs, outputs.inner().extent) < few) return false;
  return terms.inner().extent < few || std::abs(outputs.inner().in) < std::abs(terms.inner().in);
}

}  // namespace flipfold::drawn
