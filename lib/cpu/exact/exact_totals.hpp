// The state of a PartialSum: a superaccumulator for each output, which is a fixed-point integer
// that is wide enough for any sum. core/digits.hpp defines its places.
//
// The digits of one place lie side by side, and a place that no output uses has none. Ordinary data
// uses two to four of the 68. Every addition carries at once, and a number has only one set of
// digits. Threads may add to different outputs at the same time, but must count in turn.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/digits.hpp"
#include "cpu/exact/digit_kernels.hpp"
#include "cpu/runtime/host_memory.hpp"
#include "flipfold/options.hpp"

namespace flipfold::detail::cpu {

class ExactTotals {
 public:
  static constexpr std::int64_t max_terms = std::int64_t{1} << 62;

  /// Each part of a complex sum is an output.
  explicit ExactTotals(std::int64_t outputs) : marks_(static_cast<std::size_t>(outputs)) {}

  std::int64_t outputs() const { return std::ssize(marks_); }

  // Adding a term does not count it. After any of these, and before anything is read, call
  // `settle`.
  void add(std::int64_t output, double term);
  void add(std::int64_t output, const Digits& sum);
  void add(const ExactTotals& other);
  /// One term for each output from `first` on.
  void add_terms(std::int64_t first, std::span<const double> terms);
  /// The same for the lower words of terms that were added already, which change no marks.
  void add_words(std::int64_t first, std::span<const double> words);
  /// A row for each of the places, with a limb of under 2^62 for each output.
  void add_limbs(Range places, const std::int64_t* limbs);
  void mark(std::int64_t output, unsigned marks) { marks_[output] |= marks; }
  void count_for_all(std::int64_t terms);
  void count(std::int64_t output, std::int64_t terms);
  /// To be written. If the place has no digits yet, it gets 0s.
  std::span<std::int32_t> make_digits(int place);

  /// Drops what cannot affect a result. Equal sums then have equal states.
  void settle();

  /// Empty if they would all be 0.
  std::span<const std::int32_t> digits(int place) const {
    const std::int32_t* const first = digits_[place];
    return {first, first == nullptr ? 0 : marks_.size()};
  }
  /// From the lowest place that has digits to the highest. With none, it is from 0 to 0.
  Range places_in_use() const;
  std::span<const std::uint8_t> marks() const { return marks_; }
  bool counts_differ() const { return !counts_.empty(); }
  std::int64_t terms(std::int64_t output) const {
    return terms_ + (counts_.empty() ? 0 : counts_[output]);
  }

  /// Each sum, or each mean, rounded and held in an f64.
  void round(std::span<double> results, const Rounding& rounding, bool divides) const;

 private:
  __extension__ using Wide = __int128;

  /// `units` counts those of `place`.
  void add_units(std::int64_t output, int place, Wide units);
  void add_block(std::int64_t first, std::int64_t count, Range places, const auto& add_place);
  void settle_counts();

  std::array<std::atomic<std::int32_t*>, Digits::places> digits_{};
  std::array<std::unique_ptr<HostBuffer>, Digits::places> buffers_;  ///< What those point into.
  std::mutex buffers_mutex_;
  std::vector<std::uint8_t> marks_;
  std::int64_t terms_ = 0;            ///< What every output has.
  std::vector<std::int64_t> counts_;  ///< What each has besides, if they differ.
};

/// The places that a sum of this type can use.
inline Range places_of(DType type) {
  return type == DType::f64 || type == DType::c128 ? Range(0, Digits::places) : Range(28, 40);
}

}  // namespace flipfold::detail::cpu
