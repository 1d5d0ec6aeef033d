#include "cpu/exact/compensated_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/exact.hpp"
#include "cpu/reduce/panel_cuts.hpp"
#include "cpu/simd/convert_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

/// Narrow columns are widened to this many, as in CascadeAccumulator.
constexpr std::int64_t wide_enough = 128;

EstimateArrays arrays_at(std::byte* memory, std::int64_t width) {
  auto* const start = reinterpret_cast<double*>(memory);
  const std::int64_t apart = EstimateArrays::bytes(width) / 3 / std::int64_t{sizeof(double)};
  return {start, start + apart, start + 2 * apart};
}

}  // namespace

CompensatedSum::CompensatedSum(const Recipe& recipe, const Reading& reading, Arena& arena,
                               std::int64_t width)
    : recipe_(recipe),
      estimator_(!reading.converts ? find_estimator(recipe.map, recipe.input, recipe.work)
                                   : find_estimator(Map::identity, recipe.work, recipe.work)),
      width_(width),
      memory_(arena.take(width + EstimateArrays::overhang, 3)) {}

void CompensatedSum::start(std::int64_t outputs) {
  outputs_ = outputs;
  fresh_ = true;
  whole_ = false;
}

EstimateArrays CompensatedSum::current() {
  const EstimateArrays arrays = arrays_at(memory_, width_);
  whole_ = false;
  if (std::exchange(fresh_, false)) arrays.clear(outputs_);
  return arrays;
}

void CompensatedSum::add_columns(const Panel& panel) {
  const std::int64_t copies = 2 * panel.length < wide_enough
                                  ? copies_per_row(panel, estimator_->input_size, wide_enough)
                                  : 1;
  if (copies == 1) {
    whole_ = estimator_->columns(arrays_at(memory_, width_), panel, std::exchange(fresh_, false));
    return;
  }

  alignas(cache_line) std::array<std::byte, EstimateArrays::bytes(2 * wide_enough)> memory;
  const EstimateArrays partials = arrays_at(memory.data(), 2 * wide_enough);
  const Panel wide = panel.widened(copies);
  estimator_->columns(partials, wide, true);
  for (std::int64_t copy = 0; copy < copies; ++copy) {
    merge_estimates(current(), partials.from(copy * outputs_), outputs_);
  }
  const std::int64_t taken = wide.rows * copies;
  if (taken < panel.rows) {
    estimator_->columns(current(), panel.some_rows(taken, panel.rows - taken), false);
  }
}

void CompensatedSum::add_rows(const Panel& panel) { estimator_->rows(current(), panel, 1); }

void CompensatedSum::set_row(std::int64_t output, const Panel& row) {
  estimator_->rows(current().from(output), row, 1);
}

void CompensatedSum::add_all(const Panel& panel) {
  for_each_row_batch(panel, estimator_->input_size,
                     [&](const Panel& batch) { estimator_->rows(current(), batch, 0); });
}

void CompensatedSum::save(std::byte* state) {
  std::memcpy(state, current().high, static_cast<std::size_t>(EstimateArrays::bytes(width_)));
}

void CompensatedSum::merge(const std::byte* state) {
  merge_estimates(current(), arrays_at(const_cast<std::byte*>(state), width_), outputs_);
}

/// As a row of terms, which repeats the two parts of a complex `init`.
void CompensatedSum::add_init(std::int64_t first) {
  constexpr std::int64_t piece = 64;
  const int size = size_of(recipe_.work);
  alignas(cache_line) std::array<std::byte, Arena::piece_bytes(piece)> inits{};
  for (std::int64_t j = 0; j < std::min(piece, outputs_); ++j) {
    std::memcpy(&inits[j * size], &recipe_.init[(first + j) & 1], size);
  }
  const Estimator& plain = *find_estimator(Map::identity, recipe_.work, recipe_.work);
  for (std::int64_t j = 0; j < outputs_; j += piece) {
    plain.columns(current().from(j),
                  padded_panel(inits.data(), 1, std::min(piece, outputs_ - j), size), false);
  }
}

void CompensatedSum::finish(const ResultWriter& writer, std::int64_t first) {
  if (recipe_.has_init) add_init(first);
  if (recipe_.divides()) {
    const TermCounts& terms = writer.terms();
    divide_estimates(current(), outputs_, terms.of_output, terms.each);
  }
  const bool converts_at_once = whole_ && size_of(recipe_.output) > 2;
  const EstimateArrays estimates = current();
  const auto* const rounded = reinterpret_cast<const std::byte*>(estimates.high);
  if (converts_at_once || round_estimates(estimates, outputs_, recipe_)) {
    writer.write(rounded, DType::f64, first, outputs_);
    return;
  }

  // A conversion makes NaNs of its own choosing.
  const Rounding rounding(recipe_.output);
  const int size = size_of(recipe_.output);
  auto* const results = reinterpret_cast<std::byte*>(estimates.low);
  find_conversion(DType::f64, recipe_.output)(results, rounded, outputs_);
  for (std::int64_t j = 0; j < outputs_; ++j) {
    if (!std::isnan(estimates.high[j])) continue;
    const bool doubt =
        std::bit_cast<std::uint64_t>(estimates.high[j]) == Rounding(DType::f64).doubt;
    has_doubts_ = has_doubts_ || doubt;
    std::memcpy(results + j * size, doubt ? &rounding.doubt : &rounding.nan, size);
  }
  writer.write(results, recipe_.output, first, outputs_);
}

}  // namespace flipfold::detail::cpu
