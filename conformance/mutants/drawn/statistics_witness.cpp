// The witnesses of the statistics classes.
#include <algorithm>

#include "stretches.hpp"
#include "witness.hpp"

namespace flipfold::drawn {
namespace {

using enum Fault;
using Lines = std::vector<std::string>;
using std::to_string;

/// An even number, so that two values in turn have their midpoint as their mean.
std::int64_t terms_for(const Draw& draw) {
  std::int64_t least = draw.is(first_pivot) ? 1 << 19 : 0;
  if (draw.is(narrow_tally) || (draw.is(rounded_early) && draw.op == Op::logsumexp)) least = 70000;
  return std::max(least, divide_up(draw.threshold + 2, 2) * 2);
}

Shape shape_for(const Draw& draw) {
  if (draw.is(one_term_unread)) return one_dim_shape(draw.path, draw.threshold + 1, 1);
  if (draw.is(side_merged, side_unsorted)) {
    return two_dim_shape(draw.path, 2, draw.threshold / 3 + 4);
  }
  if (draw.op != Op::reverse) return one_dim_shape(draw.path, 2, terms_for(draw));
  const std::int64_t rows = draw.lanes + 1;
  const Integers extents{rows, (draw.threshold / rows / draw.lanes + 2) * draw.lanes + 3, 1};
  const std::array<Integers, 4> named{{{0, 1, 2}, {1, 2}, {0}, {1}}};
  return {extents, named[static_cast<int>(draw.path)]};
}

/// Writes the words of a case line that give its elements, its mask or weights, and its segments.
class Data {
 public:
  Data(const Draw& draw, const Shape& shape)
      : draw_(draw), shape_(shape), last_(shape.terms() - 1), is_norm_(draw.op == Op::norm) {}

  /// The likeliest is first.
  Lines candidates() const {
    if (draw_.op == Op::reverse) return {"values=bits"};
    if (draw_.option == "segments") return {for_segments()};
    if (draw_.option == "indices") return {for_indices()};
    if (!draw_.option.empty()) return {for_selection()};
    return is_norm_ || draw_.op == Op::logsumexp ? for_scaled_sum() : for_variance();
  }

 private:
  Lines for_variance() const {
    const bool is_real = draw_.type.kind == Kind::real;
    const std::string close = is_real ? by_type("1024,1025", "128,129", "1000000,1000003,1000006",
                                                "1000000000000,1000000000001,1000000000003")
                                      : "2000000000,2000000001,2000000003";
    switch (draw_.fault) {
      case mean_square:
      case mean_square_clamped: return {in_turn(close), with(is_real ? "1000.7" : "2000000001")};
      case first_pivot:
        return {is_real ? with("0.1", {{0, "1000.3"}}) : with("1", {{0, "2000000002"}})};
      case shared_pivot:
        return {in_turn(close) + " plant=0:0",
                with(is_real ? "1000.7" : "2000000001") + " plant=0:0"};
      case gap_dropped: return {in_turn("0,100", first_block())};
      case overflow_times_zero: return {with(huge())};
      case nan_clamped:
      case one_term_unread: return {with("1", {{last_, "inf"}})};
      case divisor_unchecked:
        return {in_turn("1,3") + " correction=" + to_string(last_ + 1),
                in_turn("1,3") + " correction=" + to_string(2 * last_)};
      case narrow_mean: return {in_turn(close)};
      case narrow_deviation: {
        const std::string low = draw_.type.kind == Kind::signed_integer ? "-" + large() : "0";
        return {with(large(), {{last_, low}})};
      }
      default: return {in_turn(draw_.is(rounded_early) ? "-1000,1000" : "1,3")};
    }
  }

  Lines for_scaled_sum() const {
    const std::string nothing = is_norm_ ? "0" : "-inf";
    const std::string high = is_norm_ ? huge() : "1000";
    const std::string low = is_norm_ ? by_type("", "1e-30", "1e-30", "1e-200") : "-1000";
    switch (draw_.fault) {
      case unscaled: return {with(high)};
      case scaled_down_only: return {with(low)};
      case shared_scale: return {with("1", {{last_, high}})};
      case band_dropped: return {in_turn(draw_.type.bytes == 8 ? "2.1e146,1.9e146" : "5e15,4e15")};
      case infinite_scale: return {with("1", {{last_, "inf"}})};
      case lowest_prefix: return {with(nothing, {{last_, "1"}})};
      case nan_lost: return {with(nothing, {{last_, "nan"}})};
      case first_infinity: return {with("1", {{0, "inf"}, {last_, "nan"}})};
      case rounded_early: return {with("0", {{last_, is_norm_ ? "300" : "0"}})};
      default: return {with("0", {{0, "100"}, {last_, "1"}}), in_turn("100,1", first_block())};
    }
  }

  std::string for_selection() const {
    const std::string fill = background(draw_);
    const std::string needle_last = with(fill, {{last_, needle(draw_)}});
    const bool is_real = draw_.type.kind == Kind::real;
    switch (draw_.fault) {
      case by_mask_count: return in_turn("1,3") + " where=1 where_shape=1";
      case by_all_weights: return last_two("1", "1", "3") + " weights=1";
      case narrow_weighted:
        return is_real ? in_turn("300,-300") + " weights=300"
                       : with(large()) + " weights=" + large();
      case narrow_weight_total: return with("1") + " weights=" + (is_real ? "60000" : large());
      case times_zero: return last_two("inf", "1", "3");
      case masked_scale: return last_two(is_norm_ ? huge() : "1000", "1", "3");
      case mask_low_bit: return needle_last + " where=2";
      case identity_fill: {
        const std::string worst = extreme(draw_, finds_minimum(draw_));
        return last_two(worst, worst, worst);
      }
      case seed_returned:
      case position_zero: return draw_.option == "where" ? "data=1 where=0" : "data=nan skip_nan";
      case infinities_skipped:
        return with("0", {{last_, finds_minimum(draw_) ? "-inf" : "inf"}}) + " skip_nan";
      case nan_partial_dropped: return with("0", {{0, "inf"}, {1, "-inf"}}) + " skip_nan";
      case side_merged: return needle_last + side_along(shape_.named[0], 1);
      case side_unsorted: return needle_last + side_along(shape_.named[1], 2);
      case by_extent:
      case empty_partial: return last_two("1", "1", "3");
      default: return last_two(fill, fill, needle(draw_));
    }
  }

  std::string for_segments() const {
    const auto cut = [](const Integers& offsets) { return " segments=" + joined(offsets); };
    const std::string fill = background(draw_);
    const std::int64_t tile = draw_.tile;
    switch (draw_.fault) {
      case offsets_span: return with(fill, {{last_, needle(draw_)}}) + cut({1, 3});
      case position_in_array: return with(fill) + cut({1, last_});
      case carry_leaks: return with(fill, {{tile - 1, needle(draw_)}}) + cut({0, tile, tile + 2});
      case init_each_tile: return with(fill) + cut({tile - 1, tile + 1});
      case prefix_difference:
        return with("0", {{0, huge()}, {last_, "0.001"}}) + cut({0, 1, last_ + 1});
      default: return with(needle(draw_)) + cut({0, 0, 2});
    }
  }

  std::string for_indices() const {
    if (draw_.is(pair_tie)) return with("1");
    if (draw_.is(pair_nan)) return with("1", {{last_, "nan"}});
    return finds_minimum(draw_) ? with("0", {{last_, "-0"}}) : with("-0", {{last_, "0"}});
  }

  std::string with(const std::string& fill, const Plants& plants = {}) const {
    return filled(fill, shape_, plants);
  }

  /// Each of the listed values goes to `run` terms in a row.
  std::string in_turn(const std::string& list, std::int64_t run = 1) const {
    return "data=" + list + " run=" + to_string(run * (shape_.position(1) - shape_.position(0)));
  }

  /// Only the last two terms count.
  std::string last_two(const std::string& fill, const std::string& a, const std::string& b) const {
    const Plants plants{{last_ - 1, a}, {last_, b}};
    if (draw_.option == "skip_nan") return with("nan", plants) + " skip_nan";
    return with(fill, plants) + side_along(shape_.named[0], 2);
  }

  /// A mask or weights that lie along dim `d`, and are 0 but for the last few.
  std::string side_along(std::int64_t d, std::int64_t few) const {
    Integers extents(shape_.extents.size(), 1);
    extents[d] = shape_.extents[d];
    const std::string key = " " + std::string(draw_.option);
    return key + "=0,1" + key + "_run=" + to_string(extents[d] - few) + key +
           "_shape=" + joined(extents);
  }

  std::int64_t first_block() const { return blocks_of(last_ + 1, draw_)[0].last; }

  std::string by_type(const char* f16, const char* bf16, const char* f32, const char* f64) const {
    if (draw_.type.bytes == 2) return draw_.type.name == "f16" ? f16 : bf16;
    return draw_.type.bytes == 4 ? f32 : f64;
  }

  /// A float whose square overflows.
  std::string huge() const { return by_type("60000", "1e30", "1e30", "1e200"); }
  /// The greatest signed integer of the type's width.
  std::string large() const { return to_string(zero_extended(~Word{0}, draw_.type.bits() - 1)); }

  const Draw& draw_;
  const Shape& shape_;
  std::int64_t last_;
  bool is_norm_;
};

void set_layout(Witness& witness, const Draw& draw, const Shape& shape) {
  Integers strides;
  if (draw.op == Op::reverse) {
    strides = {1, shape.extents[0], 1};
  } else if (draw.is(side_unsorted)) {
    strides = column_major_strides(shape.extents);
  } else if (draw.is(side_unflipped)) {
    strides = strides_of(shape.extents, 1);
    strides[shape.named[0]] *= -1;
  } else {
    return;
  }
  witness.layout = draw.is(side_unflipped) ? "negative" : "permuted";
  witness.words = "strides=" + joined(strides);
}

void set_options(Witness& witness, const Draw& draw) {
  const bool is_extreme = draw.op == Op::min || draw.op == Op::max;
  if (!draw.option.empty()) witness.features.emplace_back(draw.option);
  if (draw.is(by_all_weights)) witness.features.emplace_back("weights");
  if (draw.is(divisor_unchecked)) witness.option = "correction";
  if (is_extreme && (draw.option == "indices" ||
                     draw.is(identity_fill, selected_position, position_zero, position_in_array))) {
    witness.features.emplace_back("indices");
    witness.words = "indices";
  }
  if (is_extreme && draw.type.kind != Kind::real && draw.may_select_nothing()) {
    witness.init = background(draw);
  }
  if (draw.is(init_each_tile)) witness.init = draw.op == Op::bit_xor ? "1" : "3";
}

}  // namespace

std::vector<Witness> statistics_witnesses(const Draw& draw) {
  const Shape shape = shape_for(draw);
  Witness witness = plain_call(draw, shape);
  set_layout(witness, draw, shape);
  set_options(witness, draw);
  std::vector<Witness> all;
  for (const std::string& data : Data(draw, shape).candidates()) {
    all.emplace_back(witness).data = data;
  }
  return all;
}

}  // namespace flipfold::drawn
