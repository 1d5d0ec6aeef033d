// The statistics, and any reduction with a mask, NaN-skipping, weights, segments or indices. It
// takes one output at a time, and one segment of it.
#include <algorithm>
#include <cmath>

#include "kernels.hpp"
#include "selected_fold.hpp"
#include "selector.hpp"

namespace flipfold::drawn {
namespace {

using enum Fault;

/// The result, or its indices.
class Output {
 public:
  Output(Call call, const decltype(Call::destination)& array) : type_(type_named(array.type)) {
    call.destination = array;
    const View view = view_of(call);
    axis_.emplace(view, false, true);
    base_ = view.destination;
    for (std::size_t d = 0; call.segments && d < view.dims.size(); ++d) {
      if (view.dims[d].named && array.shape[d] > 1) segment_step_ = array.strides[d] * type_.bytes;
    }
    if (call.op == "minmax" || call.op == "mean_var") {
      pair_step_ = array.strides.back() * type_.bytes;
    }
  }

  /// `half` is 1 for the second of a pair.
  void write(std::int64_t output, std::int64_t segment, Word word, int half = 0) {
    const std::int64_t offset = axis_->run(output, 1, &Dim::out, table_)[0];
    store(type_, {base_ + offset + segment * segment_step_ + half * pair_step_, 0, nullptr, 1},
          &word);
  }

 private:
  const Type& type_;
  std::optional<Axis> axis_;
  std::byte* base_;
  std::int64_t segment_step_ = 0;
  std::int64_t pair_step_ = 0;
  Offsets table_;
};

/// A call with no segments has one, of all its terms.
Integers offsets_of(const Call& call, std::int64_t extent, const Draw& draw) {
  if (!call.segments) return {0, extent};
  Integers offsets(call.segments->shape[0]);
  for (std::int64_t j = 0; j < std::ssize(offsets); ++j) {
    offsets[j] = call.segments->data<std::int64_t>()[j * call.segments->strides[0]];
  }
  if (draw.is(offsets_span)) {
    offsets.front() = 0;
    offsets.back() = extent;
  }
  return offsets;
}

SelectedFold fold_for(Op op, const Call& call, const Draw& draw) {
  // A statistic's terms are converted as a mean's are.
  const Arithmetic right(is_statistic(op) ? Op::mean : op, type_named(call.source.type), call.map);
  const auto init = call.init ? std::optional(right.parse_init(*call.init)) : std::nullopt;
  return {right, init, call.weights.has_value(), draw};
}

class SelectedReduction {
 public:
  SelectedReduction(const Call& call, const View& view, const Draw& draw, Terms& terms)
      : op_(op_named(call.op)),
        draw_(draw),
        fold_(fold_for(op_ == Op::minmax ? Op::min : op_, call, draw)),
        greatest_(fold_for(op_ == Op::minmax ? Op::max : op_, call, draw)),
        selector_(call, view, fold_.right, draw),
        result_(call, call.destination),
        outputs_(view.count(false)),
        extent_(view.count(true)),
        offsets_(offsets_of(call, extent_, draw)),
        correction_(call.correction.value_or(0)),
        terms_(terms) {
    if (call.indices) indices_.emplace(call, *call.indices);
  }
  SelectedReduction(const SelectedReduction&) = delete;
  SelectedReduction& operator=(const SelectedReduction&) = delete;

  void run() {
    if (draw_.is(shared_pivot, shared_scale)) find_common();
    for (std::int64_t output = 0; output < outputs_; ++output) {
      prefix_ = 0;
      for (std::int64_t j = 0; j + 1 < std::ssize(offsets_); ++j) {
        const Stretch stretch = segment(j);
        if (draw_.is(segment_unwritten) && stretch.first == stretch.last) continue;
        selector_.gather(output, stretch, terms_);
        write(output, j, stretch);
      }
    }
  }

 private:
  void find_common() {
    common_ = draw_.is(shared_scale) ? -HUGE_VAL : 0;
    for (std::int64_t output = 0; output < outputs_; ++output) {
      selector_.gather(output, {offsets_.front(), offsets_.back()}, terms_);
      if (draw_.is(shared_scale)) {
        common_ = std::max(common_, peak_of(op_, terms_.values));
      } else if (!terms_.values.empty()) {
        common_ = as_real(terms_.values[0]);
        return;
      }
    }
  }

  Stretch segment(std::int64_t j) const {
    Stretch stretch{offsets_[j], offsets_[j + 1]};
    if (stretch.first == stretch.last) {
      if (draw_.is(neighbour_taken)) stretch.last = std::min(stretch.last + 1, extent_);
    } else if (draw_.is(carry_leaks) && j > 0 && stretch.first % draw_.tile == 0) {
      // A tile hands on its last total, even if that segment ends with the tile.
      stretch.first = std::max(offsets_[j - 1], stretch.first - draw_.tile);
    }
    return stretch;
  }

  void write(std::int64_t output, std::int64_t j, Stretch stretch) {
    if (op_ == Op::norm || op_ == Op::logsumexp) {
      result_.write(output, j, as_word(scaled_sum(op_, terms_, common_, draw_)));
    } else if (is_statistic(op_)) {
      const auto [mean, spread] = variance(op_, terms_, correction_, common_, draw_);
      if (op_ == Op::mean_var) result_.write(output, j, as_word(mean));
      result_.write(output, j, as_word(spread), op_ == Op::mean_var ? 1 : 0);
    } else if (op_ == Op::argmin || op_ == Op::argmax) {
      result_.write(output, j, position(stretch));
    } else {
      result_.write(output, j, value(stretch));
      if (op_ == Op::minmax) result_.write(output, j, greatest_.value(terms_, 1), 1);
      if (indices_) indices_->write(output, j, position(stretch));
    }
  }

  Word value(Stretch stretch) {
    const bool each_tile = draw_.is(init_each_tile) && stretch.first != stretch.last;
    const Word word = fold_.value(
        terms_, each_tile ? divide_up(stretch.last, draw_.tile) - stretch.first / draw_.tile : 1);
    if (!draw_.is(prefix_difference)) return word;
    const double before = prefix_;
    prefix_ = Accumulator::of(draw_.type)(before + as_real(word));
    return as_word(prefix_ - before);
  }

  std::int64_t position(Stretch stretch) const {
    const std::int64_t found = fold_.position(terms_);
    return draw_.is(position_in_array) && found >= 0 ? stretch.first + found : found;
  }

  Op op_;
  const Draw& draw_;
  SelectedFold fold_;
  SelectedFold greatest_;  ///< The second half of `minmax`.
  Selector selector_;
  Output result_;
  std::optional<Output> indices_;
  std::int64_t outputs_;
  std::int64_t extent_;
  Integers offsets_;
  double correction_;
  Terms& terms_;
  double common_ = 0;  ///< The pivot or the peak that a fault shares among the outputs.
  double prefix_ = 0;  ///< The sum of the earlier segments.
};

}  // namespace

void reduce_selected(const Call& call, const View& view, const Draw& draw, Terms& terms) {
  if (view.count(false) == 0 || (call.segments && call.segments->shape[0] == 1)) return;
  SelectedReduction(call, view, draw, terms).run();
}

}  // namespace flipfold::drawn
