#include "cpu/reduce/cascade.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

#include "cpu/reduce/panel_cuts.hpp"

namespace flipfold::detail::cpu {
namespace {

static_assert(std::endian::native == std::endian::little, "the low bytes of init come first");

/// Narrow columns are widened to this many, which keeps several vectors' worth of adds in flight.
constexpr std::int64_t wide_enough = 128;

/// Makes a row of each term, with a column for each output. `size` may be a constant.
void sort_lanes(const std::byte* lanes, const LaneMap& map, std::int64_t outputs, auto size) {
  std::byte* to = map.spare;
  for (const std::int64_t term : map.of_term) {
    for (const std::int64_t output : map.of_output.first(outputs)) {
      std::memcpy(to, lanes + (term + output) * size, size);
      to += size;
    }
  }
}

}  // namespace

CascadeAccumulator::CascadeAccumulator(const Recipe& recipe, const Reading& reading, Arena& arena,
                                       std::int64_t width, bool least)
    : recipe_(recipe),
      type_(recipe.work),
      memory_(arena.take(width, levels_of(recipe) * words_of(recipe))),
      first_totals_(memory_),
      level_bytes_(state_bytes(recipe, width)),
      partials_{arena.take(max_partials, words_of(recipe)),
                arena.take(max_partials, words_of(recipe))} {
  static_assert(max_partials >= std::max(2 * wide_enough, batch_rows));
  const Fold* const fold = reading.fold;
  if (recipe.compares()) {
    const KeyEncoding keyed =
        host_key_encoding(recipe, least || facts(recipe.combine).finds_minimum);
    type_ = keyed.type;
    code_ = keyed.code;
    keys_ = &key_kernels(type_);
  } else {
    if (reading.extra == Extra::gaps) {
      code_.first_nan = !reading.stages             ? infinity_bits(recipe.work) + 1
                        : recipe.work == DType::f32 ? gap_f32
                                                    : gap_f64;
    }
    if (is_float(recipe.input)) code_.mask = sign_bit(recipe.input) - 1;
    // A fold may work in more bits than the recipe asks for.
    const DType total = (fold->final ? fold : fold->next)->total;
    if (size_of(total) != size_of(type_)) type_ = total;
  }
  levels_[0] = {fold, 0};
}

void CascadeAccumulator::start(std::int64_t outputs) {
  outputs_ = outputs;
  top_ = 0;
  levels_[0].steps = 0;
  first_totals_ = memory_;
}

void CascadeAccumulator::total_into(std::byte* place) {
  const bool are_results = levels_[0].fold->final && type_ == recipe_.output &&
                           words_of(recipe_) == 1 && recipe_.finish == Finish::none;
  // Kernels store whole vectors, so the totals must end with one.
  if (place != nullptr && are_results && outputs_ * size_of(type_) % cache_line == 0)
    first_totals_ = place;
}

std::byte* CascadeAccumulator::place_for_totals() {
  levels_[0].steps = levels_[0].fold->steps;
  return totals(0);
}

const KeyCode& CascadeAccumulator::code(int level) const {
  static constexpr KeyCode keys_already;
  return level == 0 ? code_ : keys_already;
}

CascadeAccumulator::Level& CascadeAccumulator::reach(int level) {
  assert(level + 1 < levels_of(recipe_));
  while (top_ < level) {
    levels_[top_ + 1] = {levels_[top_].fold->next, 0};
    ++top_;
  }
  return levels_[level];
}

void CascadeAccumulator::add_to_level(int level, const Panel& panel) {
  Level& at = reach(level);
  for (std::int64_t done = 0, rows = 0; done < panel.rows; done += rows) {
    if (at.steps >= at.fold->steps) pass_on(level);
    rows = std::min(panel.rows - done, (at.fold->steps - at.steps) * bands);
    if (rows == panel.rows) {
      at.fold->columns(totals(level), at.steps == 0, panel, code(level));
    } else {
      at.fold->columns(totals(level), at.steps == 0, panel.some_rows(done, rows), code(level));
    }
    at.steps += rows / bands + rows % bands;
  }
}

void CascadeAccumulator::add_totals(int level, const std::byte* totals, std::int64_t rows) {
  add_to_level(level, padded_panel(totals, rows, outputs_, reach(level).fold->input_size));
}

void CascadeAccumulator::pass_on(int level) {
  add_totals(level + 1, totals(level), 1);
  levels_[level].steps = 0;
}

void CascadeAccumulator::add_columns(const Panel& panel) {
  const Fold& fold = *levels_[0].fold;
  const std::int64_t copies =
      2 * panel.length < wide_enough ? copies_per_row(panel, fold.input_size, wide_enough) : 1;
  if (copies == 1) {
    add_to_level(0, panel);
    return;
  }

  const Panel wide = panel.widened(copies);
  for (std::int64_t r = 0, rows = 0; r < wide.rows; r += rows) {
    rows = std::min(wide.rows - r, fold.steps * bands);
    fold.columns(partials_[0], true, wide.some_rows(r, rows), code_);
    add_copies(copies);
  }
  const std::int64_t taken = wide.rows * copies;
  if (taken < panel.rows) add_to_level(0, panel.some_rows(taken, panel.rows - taken));
}

/// Adds as many rows of totals, which are in the first of the partials. There is a power of two.
void CascadeAccumulator::add_copies(std::int64_t copies) {
  if (words_of(recipe_) == 1) return add_totals(1, partials_[0], copies);
  // Combining such states is slow, so whole vectors of them are halved, and no row is taken alone.
  const Fold& widening = *levels_[0].fold->next;
  const Fold& merging = *widening.next;
  std::byte* const rows = partials_[1];
  widening.columns(rows, true,
                   padded_panel(partials_[0], 1, copies * outputs_, widening.input_size), code(1));
  for (std::int64_t half = copies / 2 * outputs_; half >= outputs_; half /= 2) {
    merging.columns(rows, false,
                    padded_panel(rows + half * merging.input_size, 1, half, merging.input_size),
                    code(1));
  }
  add_totals(2, rows, 1);
}

void CascadeAccumulator::set_row(std::int64_t output, const Panel& row) {
  Level& first = levels_[0];
  if (first.steps == 0) first.fold->clear(totals(0), outputs_);
  first.fold->rows(totals(0) + output * words_of(recipe_) * size_of(first.fold->total), row, code_);
  first.steps = first.fold->steps;
}

void CascadeAccumulator::add_rows(const Panel& panel) {
  Level& first = levels_[0];
  if (first.steps != 0) pass_on(0);
  first.fold->rows(totals(0), panel, code_);
  first.steps = first.fold->steps;
}

void CascadeAccumulator::add_tiny_rows(const Panel& panel) {
  levels_[0].fold->tiny_rows(totals(0), panel, code_);
  levels_[0].steps = 1;
}

void CascadeAccumulator::add_all(const Panel& panel) {
  if (panel.rows == 1 && panel.length <= max_row_length) {
    add_rows(panel);
    return;
  }
  const Fold& fold = *levels_[0].fold;
  for_each_row_batch(panel, fold.input_size, [&](const Panel& batch) {
    const auto [per_row, total] = partials_;
    fold.rows(per_row, batch, code_);
    fold.next->rows(total, padded_panel(per_row, 1, batch.rows, fold.next->input_size), code(1));
    add_totals(2, total, 1);
  });
}

/// Gathers everything in one level of the final type, and returns it.
int CascadeAccumulator::settle() {
  reach(first_final_level());
  for (int level = 0; level < top_; ++level) {
    if (levels_[level].steps != 0) pass_on(level);
  }
  if (levels_[top_].steps == 0) levels_[top_].fold->clear(totals(top_), outputs_);
  return top_;
}

bool CascadeAccumulator::is_decided() {
  const std::byte* const keys = totals(settle());
  const std::uint64_t zero = to_key(0, type_, code_);
  const auto size = static_cast<std::size_t>(size_of(type_));
  const bool zero_decides = facts(recipe_.combine).finds_minimum;
  for (std::int64_t j = 0; j < outputs_; ++j) {
    if ((std::memcmp(keys + j * size, &zero, size) == 0) != zero_decides) return false;
  }
  return true;
}

void CascadeAccumulator::save(std::byte* state) {
  std::memcpy(state, totals(settle()), static_cast<std::size_t>(outputs_ * state_size()));
}

void CascadeAccumulator::merge(const std::byte* state) {
  add_totals(first_final_level() + 1, state, 1);
}

void CascadeAccumulator::deinterleave(const LaneMap& map, std::int64_t outputs) {
  const std::byte* const lanes = totals(settle());
  switch (state_size()) {
    case 1: sort_lanes(lanes, map, outputs, std::integral_constant<int, 1>()); break;
    case 2: sort_lanes(lanes, map, outputs, std::integral_constant<int, 2>()); break;
    case 4: sort_lanes(lanes, map, outputs, std::integral_constant<int, 4>()); break;
    case 8: sort_lanes(lanes, map, outputs, std::integral_constant<int, 8>()); break;
    default: sort_lanes(lanes, map, outputs, state_size());
  }
  start(outputs);
  add_totals(first_final_level() + 1, map.spare, std::ssize(map.of_term));
}

void CascadeAccumulator::finish(const ResultWriter& writer, std::int64_t first) {
  if (words_of(recipe_) > 1) {
    const int level = settle_with_init(first);
    std::byte* const firsts = totals(level + 1);
    const DType type = levels_[top_].fold->finish(totals(level), firsts, outputs_, recipe_);
    if (recipe_.results() == 1) return writer.write(totals(level), type, first, outputs_);
    return writer.write_pairs(firsts, totals(level), type, first, outputs_);
  }
  const Level& narrow = levels_[0];
  if (top_ == 0 && narrow.steps != 0 && !narrow.fold->final && !recipe_.has_init) {
    // The writer can widen these totals as it stores them.
    const bool is_signed = !is_unsigned(recipe_.input) && recipe_.map != Map::nonzero;
    return writer.write(totals(0), is_signed ? DType::i32 : DType::u32, first, outputs_);
  }
  writer.write(results(first), type_, first, outputs_);
}

/// `init` is the first word of a state, and any others are 0.
int CascadeAccumulator::settle_with_init(std::int64_t first) {
  const int level = settle();
  if (!recipe_.has_init) return level;
  // Every built-in operator commutes, so init may come last. The level above is free to hold it.
  const std::int64_t size = state_size();
  std::byte* const inits = totals(level + 1);
  if (words_of(recipe_) > 1) std::memset(inits, 0, static_cast<std::size_t>(outputs_ * size));
  for (std::int64_t j = 0; j < outputs_; ++j) {
    std::uint64_t bits = recipe_.init[static_cast<std::size_t>((first + j) & 1)];
    if (keys_ != nullptr) bits = to_key(bits, type_, code_);
    std::memcpy(inits + j * size, &bits, sizeof bits);  // The next one overwrites the excess.
  }
  levels_[level].fold->next->columns(
      totals(level), false, padded_panel(inits, 1, outputs_, state_size()), code(level + 1));
  return level;
}

const std::byte* CascadeAccumulator::results(std::int64_t first) {
  const int level = settle_with_init(first);
  if (keys_ != nullptr) keys_->decode(totals(level), outputs_, code_);
  return totals(level);
}

void MinMaxAccumulator::add(void (CascadeAccumulator::*how)(const Panel&), const Panel& panel) {
  (sides_[0].*how)(panel);
  // The second read prefetches half of the next panel. Otherwise memory would idle during it, which
  // costs a sixth of the speed.
  const std::int64_t row_bytes = panel.length * size_of(sides_[0].type());
  const std::int64_t stride = panel.rows == 1 ? row_bytes : panel.row_stride;
  Panel again = panel;
  if (panel.ahead > 0 && stride > 0 && stride <= 2 * row_bytes)
    again.ahead += panel.rows * stride / 2;
  (sides_[1].*how)(again);
}

}  // namespace flipfold::detail::cpu
