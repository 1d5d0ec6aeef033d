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
/// Fewer outputs than this are added to the totals sooner one by one than in vectors.
constexpr std::int64_t least_run = 8;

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
      wide_estimator_(map_ == Map::identity && recipe.work == DType::f32
                          ? find_wide_estimator(input_)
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
  const auto lock = totals_->lock();
  totals_->update(first_ + output, 1,
                  [&](ExactTotals& totals, std::int64_t number, auto /*j*/, auto /*run*/) {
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

std::int64_t UnroundedSum::take_estimates(std::int64_t i, std::int64_t count,
                                          const auto& terms_of) {
  const EstimateArrays estimates = estimates_.from(i);
  std::int64_t added_again = 0;
  for (std::int64_t j = 0; j < count; ++j) {
    j += add_while_whole(high_ + j, low_ + j, estimates.from(j), count - j);
    if (j == count || take_estimate(j, estimates, j)) continue;
    add_again(j, terms_of(j));
    ++added_again;
  }
  return added_again;
}

bool UnroundedSum::add_widely(std::int64_t output, const std::byte* floats, std::int64_t count) {
  std::array words{-0.0, 0.0, 0.0};
  const EstimateArrays estimate{words.data(), &words[1], &words[2]};
  find_wide_estimator(DType::f32)(estimate, padded_panel(floats, 1, count, sizeof(float)), 0);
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
    if (recipe_.work == DType::f32 && add_widely(output, mapped, count)) continue;
    is_wide = true;
    recipe_.work == DType::f32 ? wide_.add<float>(mapped, count, sizeof(float))
                               : wide_.add<double>(mapped, count, sizeof(double));
  }
  if (is_wide) send(output, wide_.take());
}

void UnroundedSum::add_rows(const Panel& panel, std::int64_t spread) {
  estimates_.clear(panel.rows);
  const bool is_wide = wide_panels_ > 0;
  (is_wide ? wide_estimator_ : estimator_->rows)(estimates_, panel, 1);
  const auto row = [&](std::int64_t r) {
    return Terms{panel.data + r * panel.row_stride, panel.length, size_of(input_)};
  };
  std::int64_t added_again = spread == 0 ? 0 : take_estimates(0, panel.rows, row);
  for (std::int64_t r = 0; spread == 0 && r < panel.rows; ++r) {
    if (take_estimate(0, estimates_, r)) continue;
    add_again(0, row(r));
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
    take_estimates(first, outputs_, [&](std::int64_t j) {
      return Terms{panel.data + (first + j) * size_of(input_), panel.rows, panel.row_stride};
    });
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
  totals_->update(first_, outputs_,
                  [&](ExactTotals& totals, std::int64_t number, std::int64_t j, std::int64_t run) {
                    if (run >= least_run) {
                      totals.add_terms(number, {high_ + j, high_ + j + run});
                      totals.add_words(number, {low_ + j, low_ + j + run});
                      return;
                    }
                    for (std::int64_t i = 0; i < run; ++i) {
                      totals.add(number + i, high_[j + i]);
                      if (low_[j + i] != 0) totals.add(number + i, low_[j + i]);
                    }
                  });
}

void UnroundedSum::save(std::byte* /*state*/) {
  const auto lock = totals_->lock();
  send_words();
}

void UnroundedSum::finish(const ResultWriter& writer, std::int64_t first) {
  send_words();
  if (!recipe_.selection.filters()) return;
  const auto lock = totals_->lock();
  totals_->update(first, outputs_,
                  [&](ExactTotals& totals, std::int64_t number, std::int64_t j, std::int64_t run) {
                    for (std::int64_t i = 0; i < run; ++i)
                      totals.count(number + i, writer.terms()[j + i]);
                  });
}

}  // namespace flipfold::detail::cpu
