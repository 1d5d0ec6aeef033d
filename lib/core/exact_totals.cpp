#include "core/exact_totals.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.hpp"

namespace flipfold::detail {
namespace {

std::int64_t checked_terms(std::int64_t so_far, std::int64_t more) {
  if (more < 0 || more > ExactTotals::max_terms - so_far)
    refuse("a partial sum holds from 0 to 2^62 terms an output, not ", so_far, " and ", more,
           " more");
  return so_far + more;
}

}  // namespace

/// An addition puts under 2^32 in a limb.
void ExactTotals::note_addition() {
  if (++uncarried_ == std::int64_t{1} << 30) carry();
}

void ExactTotals::add(std::int64_t output, double term) {
  const FixedPoint x(term);
  const bool is_minus_zero = term == 0 && std::signbit(term);
  mark(output, x.infinities | (is_minus_zero ? 0 : not_minus_zero));
  if (x.infinities != 0) return;
  __extension__ using Wide = __int128;
  Wide rest = Wide{x.significand} << x.shift % 32;
  for (unsigned place = x.shift / 32; place < x.shift / 32 + 3; ++place) {
    const auto digit = static_cast<std::int32_t>(rest);
    add_limb(output, static_cast<int>(place), digit);
    rest = (rest - digit) >> 32;
  }
  note_addition();
}

void ExactTotals::add(std::int64_t output, const Digits& sum) {
  mark(output, sum.infinities | not_minus_zero);
  for (const Digit digit : sum.nonzero()) add_limb(output, digit.place, digit.value);
  note_addition();
}

void ExactTotals::add(const ExactTotals& other) {
  for (int place = 0; place < Digits::places; ++place) {
    const std::span<const std::int64_t> more = other.limbs(place);
    if (more.empty()) continue;
    limbs_[place].resize(more.size());
    std::ranges::transform(limbs_[place], more, limbs_[place].begin(), std::plus());
  }
  std::ranges::transform(marks_, other.marks_, marks_.begin(), std::bit_or());
  count_for_all(other.terms_);
  for (std::int64_t j = 0; j < std::ssize(other.counts_); ++j) count(j, other.counts_[j]);
}

void ExactTotals::count_for_all(std::int64_t terms) {
  if (outputs() != 0) terms_ = checked_terms(terms_, terms);
}

void ExactTotals::count(std::int64_t output, std::int64_t terms) {
  counts_.resize(marks_.size());
  counts_[output] = checked_terms(counts_[output], terms);
}

void ExactTotals::settle_counts() {
  if (counts_.empty()) return;
  for (std::int64_t& count : counts_) count = checked_terms(terms_, count);
  terms_ = 0;
  if (std::ranges::count(counts_, counts_[0]) == outputs()) terms_ = std::exchange(counts_, {})[0];
}

void ExactTotals::carry() {
  uncarried_ = 0;
  settle_counts();
  for (int place = 0; place < Digits::places; ++place) {
    std::vector<std::int64_t>& limbs = limbs_[place];
    std::int64_t any_digit = 0;
    for (std::int64_t j = 0; j < std::ssize(limbs); ++j) {
      const auto digit = static_cast<std::int32_t>(limbs[j]);
      const std::int64_t carried = (limbs[j] - digit) >> 32;
      if (place + 1 < Digits::places) {
        add_limb(j, place + 1, carried);
      } else if (carried != 0) {
        refuse("a partial sum is larger than its terms could make it, so it is damaged");
      }
      limbs[j] = digit;
      any_digit |= digit;
    }
    if (any_digit == 0) limbs = std::vector<std::int64_t>();
  }
}

Range ExactTotals::places_in_use() const {
  Range used(0, 0);
  for (int place = 0; place < Digits::places; ++place) {
    if (!limbs_[place].empty()) used = {used.stop == 0 ? place : used.start, place + 1};
  }
  return used;
}

void ExactTotals::round(std::span<double> results, const Rounding& rounding, bool divides) const {
  const Range used = places_in_use();
  for (std::int64_t j = 0; j < outputs(); ++j) {
    Digits sum;
    sum.infinities = marks_[j] & (plus_infinity | minus_infinity);
    for (auto place = static_cast<int>(used.start); place < used.stop; ++place) {
      if (!limbs_[place].empty()) sum.append(static_cast<std::int32_t>(limbs_[place][j]), place);
    }
    const bool is_minus_zero = marks_[j] == 0 && terms(j) != 0;
    results[j] = is_minus_zero ? -0.0 : sum.rounded(rounding, divides ? terms(j) : 1);
  }
}

}  // namespace flipfold::detail
