#include "cpu/exact/exact_totals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/text.hpp"

namespace flipfold::detail::cpu {
namespace {

/// This many outputs go through their places together, in the first-level cache.
constexpr std::int64_t block = 512;

void for_each_block(std::int64_t count, const auto& visit) {
  for (std::int64_t first = 0; first < count; first += block)
    visit(first, std::min(block, count - first));
}

std::int64_t checked_terms(std::int64_t so_far, std::int64_t more) {
  if (more < 0 || more > ExactTotals::max_terms - so_far)
    refuse("a partial sum holds from 0 to 2^62 terms an output, not ", so_far, " and ", more,
           " more");
  return so_far + more;
}

}  // namespace

std::span<std::int32_t> ExactTotals::make_digits(int place) {
  if (place >= Digits::places)
    refuse("a partial sum is larger than its terms could make it, so it is damaged");
  if (digits_[place] == nullptr) {
    const std::scoped_lock lock(buffers_mutex_);
    if (std::unique_ptr<HostBuffer>& buffer = buffers_[place]; buffer == nullptr) {
      buffer = std::make_unique<HostBuffer>(outputs() * std::int64_t{sizeof(std::int32_t)});
      std::fill_n(buffer->host, buffer->size, std::byte());
      digits_[place] = reinterpret_cast<std::int32_t*>(buffer->host);
    }
  }
  return {digits_[place].load(), marks_.size()};
}

void ExactTotals::add_units(std::int64_t output, int place, Wide units) {
  for (; units != 0; ++place, units >>= 32) {
    if (static_cast<std::int32_t>(units) == 0) continue;
    std::int32_t& digit = make_digits(place)[output];
    units += digit;
    digit = static_cast<std::int32_t>(units);
    units -= digit;
  }
}

/// `add_place(limbs, place)` adds what the outputs get at each of the places.
void ExactTotals::add_block(std::int64_t first, std::int64_t count, Range places,
                            const auto& add_place) {
  if (places.start == places.stop) return;
  const DigitKernels& kernels = digit_kernels();
  alignas(cache_line) std::array<std::int64_t, block> room;
  const std::span limbs = std::span(room).first(count);
  std::ranges::fill(limbs, 0);
  for (auto place = static_cast<int>(places.start);; ++place) {
    if (place < places.stop) add_place(limbs, place);
    if (!kernels.are_zero(limbs)) {
      kernels.carry(limbs, &make_digits(place)[first]);
    } else if (place + 1 >= places.stop) {
      return;
    }
  }
}

void ExactTotals::add(std::int64_t output, double term) {
  const FixedPoint x(term);
  const bool is_minus_zero = term == 0 && std::signbit(term);
  mark(output, x.infinities | (is_minus_zero ? 0 : not_minus_zero));
  if (x.infinities == 0)
    add_units(output, static_cast<int>(x.shift / 32), Wide{x.significand} << x.shift % 32);
}

void ExactTotals::add(std::int64_t output, const Digits& sum) {
  mark(output, sum.infinities | not_minus_zero);
  for (const Digit digit : sum.nonzero()) add_units(output, digit.place, digit.value);
}

void ExactTotals::add(const ExactTotals& other) {
  const Range places = other.places_in_use();
  for_each_block(outputs(), [&](std::int64_t first, std::int64_t count) {
    add_block(first, count, places, [&](std::span<std::int64_t> limbs, int place) {
      const std::span more = other.digits(place);
      if (!more.empty()) digit_kernels().add_digits(limbs, &more[first]);
    });
  });
  std::ranges::transform(marks_, other.marks_, marks_.begin(), std::bit_or());
  count_for_all(other.terms_);
  for (std::int64_t j = 0; j < std::ssize(other.counts_); ++j) count(j, other.counts_[j]);
}

void ExactTotals::add_terms(std::int64_t first, std::span<const double> terms) {
  digit_kernels().mark(std::span(marks_).subspan(first, terms.size()), terms.data());
  add_words(first, terms);
}

void ExactTotals::add_words(std::int64_t first, std::span<const double> words) {
  const DigitKernels& kernels = digit_kernels();
  for_each_block(std::ssize(words), [&](std::int64_t done, std::int64_t count) {
    add_block(first + done, count, kernels.places_of(words.subspan(done, count)),
              [&](std::span<std::int64_t> limbs, int place) {
                kernels.add_words(limbs, &words[done], place);
              });
  });
}

void ExactTotals::add_limbs(Range places, const std::int64_t* limbs) {
  for_each_block(outputs(), [&](std::int64_t first, std::int64_t count) {
    add_block(first, count, places, [&](std::span<std::int64_t> sums, int place) {
      const std::span more(limbs + (place - places.start) * outputs() + first, sums.size());
      std::ranges::transform(sums, more, sums.begin(), std::plus());
    });
  });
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

void ExactTotals::settle() {
  settle_counts();
  constexpr unsigned infinities = plus_infinity | minus_infinity;
  const bool any_infinite =
      (std::reduce(marks_.begin(), marks_.end(), 0U, std::bit_or()) & infinities) != 0;
  for (int place = 0; place < Digits::places; ++place) {
    if (digits_[place] == nullptr) continue;
    const std::span digits = make_digits(place);
    for (std::size_t j = 0; any_infinite && j < digits.size(); ++j) {
      if ((marks_[j] & infinities) != 0) digits[j] = 0;
    }
    if (std::ranges::any_of(digits, std::identity())) continue;
    digits_[place] = nullptr;
    buffers_[place].reset();
  }
}

Range ExactTotals::places_in_use() const {
  Range used(0, 0);
  for (int place = 0; place < Digits::places; ++place) {
    if (digits_[place] != nullptr) used = {used.stop == 0 ? place : used.start, place + 1};
  }
  return used;
}

void ExactTotals::round(std::span<double> results, const Rounding& rounding, bool divides) const {
  const Range used = places_in_use();
  for (std::int64_t j = 0; j < outputs(); ++j) {
    Digits sum;
    sum.infinities = marks_[j] & (plus_infinity | minus_infinity);
    for (auto place = static_cast<int>(used.start); place < used.stop; ++place) {
      if (const std::span row = digits(place); !row.empty()) sum.append(row[j], place);
    }
    const bool is_minus_zero = marks_[j] == 0 && terms(j) != 0;
    results[j] = is_minus_zero ? -0.0 : sum.rounded(rounding, divides ? terms(j) : 1);
  }
}

}  // namespace flipfold::detail::cpu
