#include "cpu/exact/unrounded_sum.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cpu/reduce/panel_cuts.hpp"
#include "cpu/simd/convert_kernels.hpp"
#include "cpu/simd/select_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

/// Narrow columns are widened to this many, as in CascadeAccumulator.
constexpr std::int64_t wide_enough = 128;
/// An estimate of more terms than this loses something too often.
constexpr std::int64_t most_rows = 1024;
/// Data whose magnitudes are far apart in one panel is likely to be so in the next.
constexpr int panels_to_stay_wide = 32;
/// Two words that are smaller than this can be added with no overflow.
constexpr double largest_word = 0x1p1000;

/// Adds `x` to `sum`, and returns exactly what the rounding lost.
double add_and_lose(double& sum, double x) {
  const double before = std::exchange(sum, sum + x);
  return lost_in(sum, before, x);
}

std::int64_t most_estimates(std::int64_t width) {
  return std::max({width, 2 * wide_enough, batch_rows}) + EstimateArrays::overhang;
}

double* take_doubles(Arena& arena, std::int64_t count) {
  return reinterpret_cast<double*>(arena.take(count));
}

}  // namespace

std::int64_t UnroundedSum::scratch_bytes(const Recipe& /*recipe*/, std::int64_t width) {
  return 2 * Arena::piece_bytes(width) + 3 * Arena::piece_bytes(most_estimates(width)) +
         2 * Arena::piece_bytes(max_row_length);
}

UnroundedSum::UnroundedSum(const Recipe& recipe, const Reading& reading, Arena& arena,
                           std::int64_t width)
    : recipe_(recipe),
      input_(reading.converts ? recipe.work : recipe.input),
      map_(reading.converts ? Map::identity : recipe.map),
      estimator_(find_estimator(map_, input_, recipe.work)),
      wide_estimator_(input_ == DType::f32 && map_ == Map::identity
                          ? find_estimator(map_, input_, DType::f64)
                          : nullptr),
      high_(take_doubles(arena, width)),
      low_(take_doubles(arena, width)),
      estimates_{take_doubles(arena, most_estimates(width)),
                 take_doubles(arena, most_estimates(width)),
                 take_doubles(arena, most_estimates(width))},
      pieces_{arena.take(max_row_length), arena.take(max_row_length)} {}

void UnroundedSum::start(std::int64_t outputs) {
  outputs_ = outputs;
  std::fill_n(high_, outputs, -0.0);
  std::fill_n(low_, outputs, 0.0);
}

void UnroundedSum::send(std::int64_t output, const auto& part) {
  totals_->update(first_ + output, 1,
                  [&](ExactTotals& totals, std::int64_t number, std::int64_t /*j*/) {
                    totals.add(number, part);
                  });
}

inline void UnroundedSum::add_word(std::int64_t output, double x) {
  if (std::max(std::abs(x), std::abs(high_[output])) < largest_word) [[likely]] {
    x = add_and_lose(high_[output], x);
    if (x != 0) x = add_and_lose(low_[output], x);
    if (x == 0) return;
  }
  send(output, x);
}

inline bool UnroundedSum::take_estimate(std::int64_t output, EstimateArrays estimates,
                                        std::int64_t i) {
  if (estimates.bound[i] != 0 || !std::isfinite(estimates.high[i])) return false;
  add_word(output, estimates.high[i]);
  if (estimates.low[i] != 0) add_word(output, estimates.low[i]);
  return true;
}

/// An estimate in f32 adds its terms plainly, and one in f64 has a far wider range.
bool UnroundedSum::add_in_f64(std::int64_t output, const std::byte* floats, std::int64_t count) {
  std::array words{-0.0, 0.0, 0.0};
  const EstimateArrays estimate{words.data(), &words[1], &words[2]};
  find_estimator(Map::identity, DType::f32, DType::f64)
      ->rows(estimate, padded_panel(floats, 1, count, sizeof(float)), 0);
  return take_estimate(output, estimate, 0);
}

void UnroundedSum::add_again(std::int64_t output, Terms terms) {
  const int size = size_of(input_);
  const MapInPlace map = find_map(map_, recipe_.work);
  bool is_wide = false;
  for (std::int64_t done = 0; done < terms.count; done += max_row_length) {
    const std::int64_t count = std::min(max_row_length, terms.count - done);
    const std::byte* elements = terms.first + done * terms.stride;
    if (terms.stride != size) {
      select_kernels(size).densify(pieces_[0], {elements, elements, 1, count, 0}, terms.stride);
      elements = pieces_[0];
    }
    std::byte* const mapped = pieces_[1];
    find_conversion(input_, recipe_.work)(mapped, elements, count);
    if (map != nullptr) map(mapped, count);
    if (recipe_.work == DType::f32 && add_in_f64(output, mapped, count)) continue;
    is_wide = true;
    recipe_.work == DType::f32 ? wide_.add<float>(mapped, count, sizeof(float))
                               : wide_.add<double>(mapped, count, sizeof(double));
  }
  if (is_wide) send(output, wide_.take());
}

void UnroundedSum::add_rows(const Panel& panel, std::int64_t spread) {
  estimates_.clear(panel.rows);
  const bool is_wide = wide_panels_ > 0;
  (is_wide ? wide_estimator_ : estimator_)->rows(estimates_, panel, 1);
  std::int64_t added_again = 0;
  for (std::int64_t r = 0; r < panel.rows; ++r) {
    if (take_estimate(r * spread, estimates_, r)) continue;
    add_again(r * spread, {panel.data + r * panel.row_stride, panel.length, size_of(input_)});
    ++added_again;
  }
  if (is_wide) --wide_panels_;
  if (wide_estimator_ != nullptr && 4 * added_again > panel.rows + 4)
    wide_panels_ = panels_to_stay_wide;
}

void UnroundedSum::add_all(const Panel& panel) {
  for_each_row_batch(panel, size_of(input_), [&](const Panel& batch) { add_rows(batch, 0); });
}

/// The columns go to the outputs in turn.
void UnroundedSum::add_each_column(const Panel& panel) {
  if (panel.rows == 0) return;
  estimator_->columns(estimates_, panel, true);
  for (std::int64_t first = 0; first < panel.length; first += outputs_) {
    for (std::int64_t j = 0; j < outputs_; ++j) {
      if (!take_estimate(j, estimates_, first + j))
        add_again(j, {panel.data + (first + j) * size_of(input_), panel.rows, panel.row_stride});
    }
  }
}

void UnroundedSum::add_columns(const Panel& panel) {
  const std::int64_t copies =
      2 * panel.length < wide_enough ? copies_per_row(panel, size_of(input_), wide_enough) : 1;
  const Panel wide = panel.widened(copies);
  for (std::int64_t r = 0; r < wide.rows; r += most_rows)
    add_each_column(wide.some_rows(r, std::min(most_rows, wide.rows - r)));
  add_each_column(panel.some_rows(panel.rows / copies * copies, panel.rows % copies));
}

void UnroundedSum::send_words() {
  totals_->update(first_, outputs_, [&](ExactTotals& totals, std::int64_t number, std::int64_t j) {
    totals.add(number, high_[j]);
    if (low_[j] != 0) totals.add(number, low_[j]);
  });
}

void UnroundedSum::finish(const ResultWriter& writer, std::int64_t first) {
  send_words();
  if (!recipe_.selection.filters()) return;
  totals_->update(first, outputs_, [&](ExactTotals& totals, std::int64_t number, std::int64_t j) {
    totals.count(number, writer.terms()[j]);
  });
}

}  // namespace flipfold::detail::cpu
