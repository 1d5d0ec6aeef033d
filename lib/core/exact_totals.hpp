// The state of a PartialSum: a superaccumulator for each output, which is a fixed-point integer
// that is wide enough for any sum. core/digits.hpp defines its places.
//
// The limbs of one place lie side by side, and a place that no output uses has none. Ordinary data
// uses two to four of the 68.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/digits.hpp"
#include "flipfold/options.hpp"

namespace flipfold::detail {

class ExactTotals {
 public:
  static constexpr std::int64_t max_terms = std::int64_t{1} << 62;
  /// A mark beside the two infinities: there is a term other than -0.
  static constexpr unsigned not_minus_zero = 4;

  /// Each part of a complex sum is an output.
  explicit ExactTotals(std::int64_t outputs) : marks_(static_cast<std::size_t>(outputs)) {}

  std::int64_t outputs() const { return std::ssize(marks_); }

  // Adding a term does not count it. After any of these, and before anything is read, call `carry`.
  void add(std::int64_t output, double term);
  void add(std::int64_t output, const Digits& sum);
  void add(const ExactTotals& other);
  /// A limb may be up to 2^62 in size, if it is the first to be added to its place.
  void add_limb(std::int64_t output, int place, std::int64_t limb) {
    std::vector<std::int64_t>& limbs = limbs_[place];
    if (limbs.empty()) [[unlikely]] {
      if (limb == 0) return;
      limbs.resize(marks_.size());
    }
    limbs[output] += limb;
  }
  void mark(std::int64_t output, unsigned marks) { marks_[output] |= marks; }
  void count_for_all(std::int64_t terms);
  void count(std::int64_t output, std::int64_t terms);

  /// Makes each limb a digit. Equal sums then have equal states, however they were reached.
  void carry();

  /// Empty if they would all be 0.
  std::span<const std::int64_t> limbs(int place) const { return limbs_[place]; }
  /// From the lowest place that has limbs to the highest. With none, it is from 0 to 0.
  Range places_in_use() const;
  unsigned marks(std::int64_t output) const { return marks_[output]; }
  bool counts_differ() const { return !counts_.empty(); }
  std::int64_t terms(std::int64_t output) const {
    return terms_ + (counts_.empty() ? 0 : counts_[output]);
  }

  /// Each sum, or each mean, rounded and held in an f64.
  void round(std::span<double> results, const Rounding& rounding, bool divides) const;

 private:
  void note_addition();
  void settle_counts();

  std::array<std::vector<std::int64_t>, Digits::places> limbs_;
  std::vector<std::uint8_t> marks_;
  std::int64_t terms_ = 0;            ///< What every output has.
  std::vector<std::int64_t> counts_;  ///< What each has besides, if they differ.
  std::int64_t uncarried_ = 0;
};

/// The places that a sum of this type can use.
inline Range places_of(DType type) {
  return type == DType::f64 || type == DType::c128 ? Range(0, Digits::places) : Range(28, 40);
}

}  // namespace flipfold::detail
