#include "selector.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace flipfold::drawn {
namespace {

using enum Fault;
using Operand = decltype(Call::source);

/// The side's extent along a dim of the source.
std::int64_t extent_along(const Operand& side, const View& source, std::size_t d) {
  const std::size_t missing = source.dims.size() - side.shape.size();
  return d < missing ? 1 : side.shape[d - missing];
}

/// The kernel simplifies the named dims, or else the others, by the source's strides alone.
void fall_out_of_step(View& side, const View& source, bool named, const Draw& draw) {
  std::vector<std::size_t> dims;
  for (std::size_t d = 0; d < source.dims.size(); ++d) {
    if (source.dims[d].named == named && source.dims[d].extent > 1) dims.push_back(d);
  }
  const View right = side;
  for (std::size_t i = dims.size(); i-- > 0;) {
    const Dim& dim = source.dims[dims[i]];
    Dim& own = side.dims[dims[i]];
    if (draw.is(side_unflipped) && dim.in < 0) side.flip_source(own);
    if (draw.is(side_merged) && i + 1 < dims.size()) {
      const Dim& inner = source.dims[dims[i + 1]];
      if (dim.in == inner.in * inner.extent) own.in = side.dims[dims[i + 1]].in * inner.extent;
    }
    if (draw.is(side_unsorted)) {
      const auto place = std::ranges::count_if(dims, [&](std::size_t d) {
        const std::int64_t excess = std::abs(source.dims[d].in) - std::abs(dim.in);
        return excess > 0 || (excess == 0 && d < dims[i]);
      });
      own.in = right.dims[dims[place]].in;
    }
  }
}

/// A mask or weights, broadcast to the source.
View side_view(const Operand& side, const View& source, bool faulty, const Draw& draw) {
  View view{side.data<std::byte>(), nullptr, side.element_bytes, source.dims};
  for (std::size_t d = 0; d < view.dims.size(); ++d) {
    const bool repeats = extent_along(side, source, d) <= 1;
    view.dims[d].in =
        repeats ? 0 : side.strides[d + side.shape.size() - view.dims.size()] * side.element_bytes;
  }
  if (faulty) {
    for (const bool named : {true, false}) fall_out_of_step(view, source, named, draw);
  }
  return view;
}

}  // namespace

Input::Input(const View& view, bool may_overlap)
    : outputs_(view, false, true), terms_(view, true, true), base_(view.source) {
  if (!may_overlap) return;
  const auto [low, high] = view.span();
  copy_.assign(base_ + low, base_ + high);
  base_ = copy_.data() - low;
}

Places Input::places(std::int64_t output, std::int64_t first, std::int64_t count) {
  std::byte* const start = base_ + outputs_.run(output, 1, &Dim::in, table_)[0];
  return terms_.run(first, count, &Dim::in, table_).from(start);
}

Selector::Selector(const Call& call, const View& view, const Arithmetic& right, const Draw& draw)
    : right_(right),
      draw_(draw),
      source_(view, call.source.buffer == call.destination.buffer),
      skips_nan_(call.skip_nan && right.type.kind == Kind::real) {
  if (call.where) {
    mask_.emplace(side_view(*call.where, view, draw.option == "where", draw),
                  call.where->buffer == call.destination.buffer);
    for (std::size_t d = 0; draw.is(by_mask_count) && d < view.dims.size(); ++d) {
      const bool repeats = view.dims[d].named && extent_along(*call.where, view, d) == 1;
      if (repeats) mask_repeats_ *= view.dims[d].extent;
    }
  }
  if (call.weights) {
    weights_.emplace(side_view(*call.weights, view, draw.option == "weights", draw),
                     call.weights->buffer == call.destination.buffer);
  }
}

void Selector::gather(std::int64_t output, Stretch stretch, Terms& terms) {
  for (auto* list : {&terms.values, &terms.weights, &terms.left_out, &terms.weights_left_out}) {
    list->clear();
  }
  terms.positions.clear();
  for (std::int64_t first = stretch.first; first < stretch.last; first += batch) {
    const std::int64_t count = std::min(batch, stretch.last - first);
    load_batch(output, first, count);
    append(terms.values, term_words_.data(), count, true);
    if (weights_) append(terms.weights, weight_words_.data(), count, true);
    if (draw_.is(masked_scale)) append(terms.left_out, term_words_.data(), count, false);
    if (weights_ && draw_.is(by_all_weights)) {
      append(terms.weights_left_out, weight_words_.data(), count, false);
    }
    const bool needs_positions = right_.compares() || draw_.works_by_blocks();
    for (std::int64_t i = 0; needs_positions && (mask_ || skips_nan_) && i < count; ++i) {
      if (selected_[i]) terms.positions.push_back(first + i - stretch.first);
    }
  }
  const std::int64_t extent = stretch.last - stretch.first;
  terms.count = static_cast<double>(draw_.is(by_extent) ? extent : std::ssize(terms.values)) /
                static_cast<double>(mask_repeats_);
  if (draw_.works_by_blocks()) split_into_blocks(extent, terms);
}

void Selector::load_batch(std::int64_t output, std::int64_t first, std::int64_t count) {
  load(right_.type, source_.places(output, first, count), term_words_.data());
  if (mask_ || skips_nan_) choose(output, first, count);
  right_.convert(term_words_.data(), count);
  right_.apply_map(term_words_.data(), count);
  if (!weights_) return;
  load(right_.type, weights_->places(output, first, count), weight_words_.data());
  right_.convert(weight_words_.data(), count);
}

void Selector::choose(std::int64_t output, std::int64_t first, std::int64_t count) {
  const Places mask = mask_ ? mask_->places(output, first, count) : Places{};
  const std::byte tested = draw_.is(mask_low_bit) ? std::byte{1} : std::byte{255};
  for (std::int64_t i = 0; i < count; ++i) {
    const double x = as_real(term_words_[i]);
    const bool skipped =
        skips_nan_ && (draw_.is(infinities_skipped) ? !std::isfinite(x) : std::isnan(x));
    const bool masked = mask_ && (*mask[i] & tested) == std::byte{0};
    selected_[i] = !skipped && !masked;
    // Zero times a finite term changes nothing, so only the others need stay.
    if (draw_.is(times_zero) && masked && !skipped && !std::isfinite(x)) {
      term_words_[i] = as_word(NAN);
      selected_[i] = true;
    }
  }
}

void Selector::append(std::vector<Word>& list, const Word* words, std::int64_t count,
                      bool selected) const {
  std::size_t size = list.size();
  list.insert(list.end(), words, words + count);
  if (!mask_ && !skips_nan_) return;
  // Without a branch, which a random mask would defeat.
  for (std::int64_t i = 0; i < count; ++i) {
    list[size] = words[i];
    size += static_cast<std::size_t>(selected_[i] == selected);
  }
  list.resize(size);
}

void Selector::split_into_blocks(std::int64_t extent, Terms& terms) const {
  const auto index_of = [&](std::int64_t position) -> std::int64_t {
    if (!mask_ && !skips_nan_) return position;
    return std::ranges::lower_bound(terms.positions, position) - terms.positions.begin();
  };
  terms.blocks.clear();
  for (const Stretch& block : blocks_of(extent, draw_)) {
    terms.blocks.emplace_back(terms.values.data() + index_of(block.first),
                              terms.values.data() + index_of(block.last));
  }
}

}  // namespace flipfold::drawn
