#include "witness_data.hpp"

#include <algorithm>
#include <sstream>

#include "stretches.hpp"

namespace flipfold::drawn {
namespace {

using enum Fault;

bool looks_for_zero(const Draw& draw) {
  return finds_minimum(draw) || draw.op == Op::prod || draw.op == Op::all || draw.op == Op::bit_and;
}

std::string bits(Word word, const Draw& draw) {
  std::ostringstream text;
  text << "0x" << std::hex << zero_extended(word, draw.type.bits());
  return text.str();
}

Word top_bit(const Draw& draw) { return Word{1} << (draw.type.bits() - 1); }

/// For the faults that any term can show, the one that does.
std::int64_t needle_term(const Draw& draw, std::int64_t terms) {
  if (draw.is(tail_repeated)) return terms - terms % draw.tile - 1;
  if (draw.is(lost_block)) return lost_block_of(terms, draw).first;
  return draw.is(memory_order) ? 1 : terms - 1;
}

std::optional<std::string> special_data(const Draw& draw, const Shape& shape) {
  const std::int64_t last = shape.terms() - 1;
  const auto with = [&](const std::string& fill, const Plants& plants = {}) {
    return filled(fill, shape, plants);
  };
  const auto winner_last = [&](const std::string& low, const std::string& high) {
    return finds_minimum(draw) ? with(high, {{last, low}}) : with(low, {{last, high}});
  };
  const std::string big = "1152921504606846976";
  const std::string bigger = "1152921504606846977";
  switch (draw.fault) {
    case from_zero: return with("-1");
    case from_finite:
    case from_signed_max:
    case from_32_bits:
    case from_one: return with(extreme(draw, draw.op != Op::max));
    case from_plus_zero: return with("-0");
    case init_each_block:
    case init_twice:
    case init_lost:
    case later_tie:
    case empty_unwritten:
    case stale_partial: return with(background(draw));
    case init_mapped: return with(finds_minimum(draw) ? "4" : "0");
    case map_twice:
    case map_skipped:
    case map_padding: return with(finds_minimum(draw) ? "4" : "0", {{last, "3"}});
    case lane_sign: return with("1", {{draw.lane, "-1"}});
    case low_bits: return with(background(draw), {{last, bits(top_bit(draw), draw)}});
    case bare_comparison:
    case nan_skipped: return with("1", {{last, "nan"}});
    case zeros_equal: return winner_last("-0", "0");
    case lane_tie: return with(background(draw), {{1, needle(draw)}, {draw.lanes, needle(draw)}});
    case compared_as_double: return winner_last(big, bigger);
    case added_as_double: return with("0", {{last, bigger}});
    case compared_as_signed: return winner_last("1", bits(top_bit(draw), draw));
    case serial_sum: return with("0.0013");
    case lane_wraps:
    case lane_saturates: return with(extreme(draw, true));
    case seed_position: return with(extreme(draw, finds_minimum(draw)));
    case narrow_partials:
      if (draw.type.kind != Kind::real) return with(extreme(draw, true));
      if (draw.type.name == "bf16") return with("0", {{0, "256"}, {1, "1"}, {last, "-256"}});
      return with("0", {{0, "60000"}, {1, "60000"}, {last, "-60000"}});
    default: return std::nullopt;
  }
}

}  // namespace

bool Shape::names(std::int64_t d) const { return std::ranges::binary_search(named, d); }

std::int64_t Shape::terms() const {
  std::int64_t product = 1;
  for (const std::int64_t d : named) product *= extents[d];
  return product;
}

std::int64_t Shape::position(std::int64_t term) const {
  std::int64_t sum = 0;
  std::int64_t stride = 1;
  for (std::int64_t d = std::ssize(extents); d-- > 0; stride *= extents[d]) {
    sum += stride * (names(d) ? term % extents[d] : extents[d] - 1);
    if (names(d)) term /= extents[d];
  }
  return sum;
}

Shape one_dim_shape(Path path, std::int64_t outputs, std::int64_t terms) {
  switch (path) {
    case Path::whole: return {{terms}, {0}};
    case Path::rows: return {{outputs, terms}, {1}};
    case Path::columns: return {{terms, outputs}, {0}};
    default: return {{outputs, terms, 1}, {1}};
  }
}

Shape two_dim_shape(Path path, std::int64_t outputs, std::int64_t inner) {
  switch (path) {
    case Path::whole: return {{3, inner}, {0, 1}};
    case Path::rows: return {{outputs, 3, inner}, {1, 2}};
    case Path::columns: return {{3, inner, outputs}, {0, 1}};
    default: return {{3, outputs, inner}, {0, 2}};
  }
}

Integers strides_of(const Integers& extents, std::int64_t step, std::int64_t gap) {
  Integers strides(extents.size());
  for (std::size_t d = extents.size(); d-- > 0;) {
    strides[d] = step;
    step = step * extents[d] + (extents[d] > 1 ? std::exchange(gap, 0) : 0);
  }
  return strides;
}

Integers column_major_strides(const Integers& extents) {
  const Integers strides = strides_of({extents.rbegin(), extents.rend()}, 1);
  return {strides.rbegin(), strides.rend()};
}

std::string joined(const Integers& numbers) {
  std::string text;
  for (const std::int64_t number : numbers) {
    if (!text.empty()) text += ',';
    text += std::to_string(number);
  }
  return text;
}

bool finds_minimum(const Draw& draw) { return draw.op == Op::min || draw.op == Op::argmin; }

std::string background(const Draw& draw) { return looks_for_zero(draw) ? "1" : "0"; }

std::string extreme(const Draw& draw, bool greatest) {
  if (draw.type.kind == Kind::real) return greatest ? "inf" : "-inf";
  const Word least = draw.type.kind == Kind::signed_integer ? top_bit(draw) : 0;
  return bits(greatest ? ~least : least, draw);
}

std::string filled(const std::string& fill, const Shape& shape, const Plants& plants) {
  std::string words = "data=" + fill;
  for (const auto& [term, value] : plants) {
    words += &term == &plants[0].first ? " plant=" : ",";
    words += std::to_string(shape.position(term)) + ":" + value;
  }
  return words;
}

std::string needle(const Draw& draw) {
  if (looks_for_zero(draw)) return "0";
  // A mean of millions of terms must not round it away.
  return draw.op == Op::mean && draw.type.kind == Kind::real ? "4096" : "1";
}

std::vector<std::string> data_for(const Draw& draw, const Shape& shape) {
  if (draw.is(quiets_nan, adds_zero, flushes)) {
    if (draw.is(adds_zero)) return {"values=zeros"};
    return {"values=bits", "values=spread seed=3"};
  }
  if (draw.op == Op::reverse || draw.has_user_operator()) {
    return {"values=bits", "values=bits seed=1"};
  }
  if (const auto data = special_data(draw, shape)) return {*data};
  // A kernel that reads the noise around a view shows best with no needle.
  return {filled(background(draw), shape, {{needle_term(draw, shape.terms()), needle(draw)}}),
          filled(background(draw), shape, {}), "values=random"};
}

}  // namespace flipfold::drawn
