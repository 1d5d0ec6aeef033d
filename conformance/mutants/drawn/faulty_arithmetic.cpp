#include "faulty_arithmetic.hpp"

#include <algorithm>
#include <cmath>

namespace flipfold::drawn {
namespace {

using enum Fault;

std::optional<Word> wrong_identity(const Arithmetic& right, const Draw& draw) {
  const Word signed_max = zero_extended(~Word{0}, right.type.bits() - 1);
  switch (draw.fault) {
    case from_zero: return right.least ? std::nullopt : std::optional<Word>(0);
    case from_finite: return as_word((right.least ? 1 : -1) * largest_finite(right.type));
    case from_signed_max: return right.least ? std::optional(signed_max) : std::nullopt;
    case from_32_bits:
      if (!right.compares()) return UINT32_MAX;
      return static_cast<Word>(std::int64_t{right.least ? INT32_MAX : INT32_MIN});
    case from_one: return 1;
    case from_plus_zero: return as_word(0);
    default: return std::nullopt;
  }
}

bool displaces(Total later, Total total, const Arithmetic& right, const Draw& draw) {
  const Word x = right.value_of(later.value);
  const Word y = right.value_of(total.value);
  const bool wins = as_signed(later.value) > as_signed(total.value);
  switch (draw.fault) {
    case bare_comparison: return wins && !std::isnan(as_real(x));
    case nan_skipped: return !std::isnan(as_real(x)) && (wins || std::isnan(as_real(y)));
    case zeros_equal: return wins && as_real(x) != as_real(y);
    case later_tie: return wins || x == y;
    case lane_tie:
      return wins || (x == y && later.position % draw.lanes < total.position % draw.lanes);
    case compared_as_double:
      return wins && integer_as_real(x, right.type) != integer_as_real(y, right.type);
    case compared_as_signed: {
      const std::int64_t a = as_signed(sign_extended(x, right.type.bits()));
      const std::int64_t b = as_signed(sign_extended(y, right.type.bits()));
      return right.least ? a < b : a > b;
    }
    default: return wins;
  }
}

/// Rounds an integer to `bits` significant bits, as a float would.
Word rounded(Word x, int bits, bool has_sign) {
  const bool negative = has_sign && as_signed(x) < 0;
  const Word size = negative ? -x : x;
  const int spare = 64 - std::countl_zero(size) - bits;
  if (spare <= 0) return x;
  const Word nearest = (size + (Word{1} << (spare - 1)) - 1 + (size >> spare & 1)) >> spare
                                                                                          << spare;
  return negative ? -nearest : nearest;
}

Word in_narrow_lane(Word x, const Arithmetic& right, const Draw& draw) {
  const bool has_sign = right.type.kind == Kind::signed_integer && right.op != Op::count;
  if (draw.is(lane_wraps)) return (has_sign ? sign_extended : zero_extended)(x, draw.lane_bits);
  const std::int64_t most = (std::int64_t{1} << (draw.lane_bits - (has_sign ? 1 : 0))) - 1;
  return std::clamp(as_signed(x), has_sign ? -most - 1 : 0, most);
}

}  // namespace

std::vector<Word> FaultyArithmetic::starts(const Call& call, std::int64_t terms) const {
  std::vector<Word> words;
  if (call.init && !draw.is(init_lost)) {
    const std::size_t times = draw.is(init_each_block) ? blocks_of(terms, draw).size()
                              : draw.is(init_twice)    ? 2
                                                       : 1;
    words.assign(times, right.parse_init(*call.init));
    if (draw.is(init_mapped)) right.apply_map(words.data(), 1);
  }
  if (!call.init && terms == 0 && right.op == Op::sum) words.push_back(0);
  if (const auto identity = wrong_identity(right, draw)) words.push_back(*identity);
  if (draw.is(map_padding) && terms % draw.tile != 0) {
    right.apply_map(&words.emplace_back(as_word(-HUGE_VAL)), 1);
  }
  right.to_keys(words.data(), std::ssize(words));
  return words;
}

Word FaultyArithmetic::loaded(Word word, const std::byte* element, std::int64_t position) const {
  if (draw.is(lane_sign) && (position & (draw.lanes - 1)) == draw.lane) {
    return zero_extended(word, right.type.bits());
  }
  if (!draw.is(low_bits)) return word;
  if (right.type.kind == Kind::boolean) return std::to_integer<Word>(*element) & 1;
  return zero_extended(word, right.type.bytes == 8 ? 32 : 8);
}

void FaultyArithmetic::combine(Total& total, Total later) const {
  if (right.compares()) {
    // A total has the position of its first term before it has that term.
    if (later.position == total.position || displaces(later, total, right, draw)) total = later;
  } else if (draw.is(added_as_double)) {
    const bool has_sign = right.type.kind == Kind::signed_integer;
    total.value = rounded(total.value + rounded(later.value, 53, has_sign), 53, has_sign);
  } else if (draw.is(serial_sum) && right.type.bytes < 8) {
    total.value = as_word(static_cast<float>(as_real(total.value) + as_real(later.value)));
  } else {
    with_combiner(right.combine, [&](auto combiner) { combiner(total, later); });
  }
}

Total FaultyArithmetic::partial(Total total, const Stretch& stretch) const {
  if (draw.is(chunk_position)) total.position -= stretch.first;
  if (draw.is(map_twice)) {
    total.value = right.value_of(total.value);
    right.apply_map(&total.value, 1);
    right.to_keys(&total.value, 1);
  }
  if (!draw.is(narrow_partials, lane_wraps, lane_saturates)) return total;

  // The mean of integers has its total in a double here, but such a kernel has it in an integer.
  const bool converted = right.real && right.type.kind != Kind::real;
  Word x = total.value;
  if (converted) x = static_cast<std::int64_t>(std::fmod(as_real(x), 0x1p62));
  x = draw.is(narrow_partials) ? stored_as(right.type, x) : in_narrow_lane(x, right, draw);
  return {converted ? as_word(static_cast<double>(as_signed(x))) : x, total.position};
}

std::int64_t FaultyArithmetic::position(Total total) const {
  if (draw.is(position_wraps)) return total.position % draw.threshold;
  if (draw.is(position_rounded)) {
    return as_signed(rounded(total.position, std::countr_zero<Word>(draw.threshold), false));
  }
  if (!draw.is(seed_position)) return total.position;

  // No term beats the seed, which is the worst value of the type.
  return right.value_of(total.value) == right.worst() ? -1 : total.position;
}

}  // namespace flipfold::drawn
