// An exact sum that is not rounded, for a tile of outputs: see core/exact.hpp.
//
// Each row or column of a panel gets a fresh estimate. For ordinary data nearly every one loses
// nothing, and is added to its output's two words. Any other is added again, more slowly, while its
// terms are in the cache. What two words cannot hold goes straight to the totals.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "cpu/exact/estimate_kernels.hpp"
#include "cpu/exact/exact_totals.hpp"
#include "cpu/exact/wide_sum.hpp"
#include "cpu/reduce/reading.hpp"
#include "cpu/reduce/result_writer.hpp"

namespace flipfold::detail::cpu {

/// The totals that the threads of a call add to.
class SharedTotals {
 public:
  /// `axes` and `offset` are a plan's, for a destination as Operands describes it.
  SharedTotals(ExactTotals& totals, const ResultAxes& axes, std::int64_t offset)
      : totals_(totals), axes_(axes), offset_(offset) {}

  /// Calls `visit(totals, output, j, run)` for the plan's outputs `first + j`. Each call is for
  /// `run` of them that are neighbours in the totals too, from `output` on.
  void update(std::int64_t first, std::int64_t count, const auto& visit) {
    constexpr std::int64_t size = sizeof(double);
    const ResultAxis& inner = axes_.back();
    const bool has_runs = inner.destination == size;
    Odometer at(axes_, first);
    for (std::int64_t j = 0, run = 1; j < count; j += run) {
      if (has_runs) run = std::min(inner.extent - at.index(axes_.size() - 1), count - j);
      visit(totals_, (offset_ + at->destination) / size, j, run);
      has_runs ? at.next_row() : at.advance();
    }
  }

  /// To be held for counting, and for outputs whose other terms another thread may be adding.
  [[nodiscard]] std::scoped_lock<std::mutex> lock() { return std::scoped_lock(mutex_); }

 private:
  ExactTotals& totals_;
  const ResultAxes& axes_;
  std::int64_t offset_;
  std::mutex mutex_;
};

/// An accumulator, as cpu/reduce/cascade.hpp describes them, that writes nothing to a destination.
class UnroundedSum {
 public:
  /// Fewer rows of columns would not pay for their estimates.
  static constexpr std::int64_t least_rows = 32;

  static constexpr std::int64_t state_bytes(const Recipe& /*recipe*/, std::int64_t /*width*/) {
    return 0;
  }
  static std::int64_t scratch_bytes(const Recipe& recipe, std::int64_t width);

  UnroundedSum(const Recipe& recipe, const Reading& reading, Arena& arena, std::int64_t width);

  void send_to(SharedTotals& totals) { totals_ = &totals; }
  /// Notes which outputs the next tile has. All are wanted.
  bool choose(const ResultWriter& /*writer*/, std::int64_t first, std::int64_t /*outputs*/) {
    first_ = first;
    return true;
  }

  void start(std::int64_t outputs);
  void add_columns(const Panel& panel);
  void add_rows(const Panel& panel) { add_rows(panel, 1); }
  void add_all(const Panel& panel);
  void save(std::byte* state);
  void merge(const std::byte* /*state*/) {}
  void finish(const ResultWriter& writer, std::int64_t first);

 private:
  /// Some elements of a panel, `stride` bytes apart.
  struct Terms {
    const std::byte* first;
    std::int64_t count;
    std::int64_t stride;
  };

  /// Row `r` belongs to output `r * spread`.
  void add_rows(const Panel& panel, std::int64_t spread);
  void add_each_column(const Panel& panel);
  /// Adds estimate `i + j` to output `j`, or else calls `add_again(j, terms_of(j))`. Returns how
  /// often it did that.
  std::int64_t take_estimates(std::int64_t i, std::int64_t count, const auto& terms_of);
  /// False, with nothing added, if estimate `i` has lost anything.
  bool take_estimate(std::int64_t output, EstimateArrays estimates, std::int64_t i);
  void add_word(std::int64_t output, double x);
  void add_again(std::int64_t output, Terms terms);
  bool add_widely(std::int64_t output, const std::byte* floats, std::int64_t count);
  void send(std::int64_t output, const auto& part);
  void send_words();

  const Recipe& recipe_;
  DType input_;  ///< Of a panel, and the map that its elements still need.
  Map map_;
  const Estimator* estimator_;
  /// A slower one with a far wider range, or null; and how many more panels of rows it is to take.
  RowEstimator wide_estimator_;
  int wide_panels_ = 0;
  double* high_;
  double* low_;
  EstimateArrays estimates_;
  std::array<std::byte*, 2> pieces_;
  WideSum wide_;
  SharedTotals* totals_ = nullptr;
  std::int64_t first_ = 0;
  std::int64_t outputs_ = 0;
};

}  // namespace flipfold::detail::cpu
