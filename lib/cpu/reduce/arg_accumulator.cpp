#include "cpu/reduce/arg_accumulator.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "cpu/reduce/panel_cuts.hpp"

namespace flipfold::detail::cpu {

ArgAccumulator::ArgAccumulator(const Recipe& recipe, const Reading& reading, Arena& arena,
                               std::int64_t width)
    : recipe_(recipe),
      reading_(reading),
      keyed_(host_key_encoding(recipe, facts(recipe.combine).finds_minimum)),
      kernels_(search_kernels(keyed_.type)),
      largest_(*key_kernels(keyed_.type).largest),
      keys_(reinterpret_cast<std::int64_t*>(arena.take(width))),
      positions_(reinterpret_cast<std::int64_t*>(arena.take(width))),
      lane_keys_(arena.take(max_lanes)),
      lane_rows_(arena.take(max_lanes)) {}

void ArgAccumulator::by_width(const auto& visit) const {
  switch (size_of(keyed_.type)) {
    case 1: return visit(std::int8_t{});
    case 2: return visit(std::int16_t{});
    case 4: return visit(std::int32_t{});
    default: return visit(std::int64_t{});
  }
}

void ArgAccumulator::start(std::int64_t outputs) {
  outputs_ = outputs;
  is_empty_ = true;
  lanes_.reset();
}

void ArgAccumulator::update_from_lanes() {
  if (!lanes_) return;
  kernels_.update_from_columns(for_update(), lane_keys_, lane_rows_, outputs_, lanes_->first,
                               lanes_->step);
  lanes_.reset();
}

/// Brings the states up to date. If there are none yet, sets each to one that any term beats.
void ArgAccumulator::initialize() {
  update_from_lanes();
  if (!std::exchange(is_empty_, false)) return;
  std::fill_n(keys_, outputs_, std::numeric_limits<std::int64_t>::min());
  std::fill_n(positions_, outputs_, std::numeric_limits<std::int64_t>::max());
}

/// Looks for the position of a row's largest key only if that can win the one output.
void ArgAccumulator::update_from_row(std::int64_t key, const Panel& row) {
  if (!current().is_beaten_by(0, key, row.position)) return;
  current().update(0, key,
                   row.position + kernels_.find(row, key, keyed_.code) * row.position_along);
}

void ArgAccumulator::search_columns(const Panel& panel, std::int64_t copies) {
  const int size = size_of(keyed_.type);
  const auto most_rows = static_cast<std::int64_t>(sign_bit(keyed_.type) - 1);
  const Panel wide = panel.widened(copies);
  for (std::int64_t r = 0, count = 0; r < wide.rows; r += count) {
    count = std::min(wide.rows - r, most_rows);
    const Panel block = wide.some_rows(r, count);
    update_from_lanes();
    kernels_.search_columns(lane_keys_, lane_rows_, block, keyed_.code);
    if (copies == 1) {
      lanes_ = {block.position, block.position_down};
      continue;
    }
    for (std::int64_t copy = 0; copy < copies; ++copy) {
      const std::int64_t first = copy * outputs_ * size;
      kernels_.update_from_columns(for_update(), lane_keys_ + first, lane_rows_ + first, outputs_,
                                   block.position + copy * panel.position_down,
                                   block.position_down);
    }
  }
}

/// The largest key of each row, with all NaNs as one.
template <class Key>
void ArgAccumulator::find_largest(Key* keys, const Panel& panel) const {
  largest_.rows(reinterpret_cast<std::byte*>(keys), panel, keyed_.code);
  const auto first_nan = static_cast<Key>(keyed_.code.first_nan);
  for (std::int64_t r = 0; r < panel.rows; ++r) keys[r] = std::min(keys[r], first_nan);
}

template <class Key>
void ArgAccumulator::search_short_rows(const Panel& panel) {
  Key* const keys = reinterpret_cast<Key*>(lane_keys_);
  Key* const indices = reinterpret_cast<Key*>(lane_rows_);
  std::int64_t r = kernels_.search_short_rows(lane_keys_, lane_rows_, panel, keyed_.code);
  if (r < panel.rows) find_largest(keys + r, panel.some_rows(r, panel.rows - r));
  for (; r < panel.rows; ++r)
    indices[r] = static_cast<Key>(kernels_.find(panel.some_rows(r, 1), keys[r], keyed_.code));
  lanes_ = {panel.position, panel.position_along};
}

template <class Key>
void ArgAccumulator::search_batch(const Panel& panel) {
  Key* const keys = reinterpret_cast<Key*>(lane_keys_);
  initialize();
  find_largest(keys, panel);

  // If positions grow faster down the panel than along a row, only the first best row matters.
  if (panel.position_down >= panel.position_along) {
    const std::int64_t r = std::max_element(keys, keys + panel.rows) - keys;
    update_from_row(keys[r], panel.some_rows(r, 1));
    return;
  }
  for (std::int64_t r = 0; r < panel.rows; ++r) {
    update_from_row(keys[r], panel.some_rows(r, 1));
  }
}

void ArgAccumulator::add_columns(const Panel& panel) {
  // Each copy costs an update per column, so there must be many rows to each.
  constexpr std::int64_t rows_per_update = 8;
  const std::int64_t copies = copies_per_row(panel.some_rows(0, panel.rows / rows_per_update),
                                             size_of(keyed_.type), wide_enough);
  const std::int64_t taken = panel.rows / copies * copies;
  search_columns(panel, copies);
  if (taken < panel.rows) search_columns(panel.some_rows(taken, panel.rows - taken), 1);
}

void ArgAccumulator::add_rows(const Panel& panel) {
  update_from_lanes();
  if (panel.length > max_short_row || kernels_.search_short_rows == nullptr)
    return kernels_.search_rows(for_update(), panel, keyed_.code);
  by_width([&]<class Key>(Key) { search_short_rows<Key>(panel); });
}

void ArgAccumulator::set_row(std::int64_t output, const Panel& row) {
  initialize();
  kernels_.search_rows({keys_ + output, positions_ + output, true}, row, keyed_.code);
}

void ArgAccumulator::add_all(const Panel& panel) {
  for_each_row_batch(panel, size_of(keyed_.type), [&](const Panel& batch) {
    by_width([&]<class Key>(Key) { search_batch<Key>(batch); });
  });
}

void ArgAccumulator::save(std::byte* state) {
  initialize();
  auto* const saved = reinterpret_cast<std::int64_t*>(state);
  std::copy_n(positions_, outputs_, std::copy_n(keys_, outputs_, saved));
}

void ArgAccumulator::merge(const std::byte* state) {
  initialize();
  const auto* const saved = reinterpret_cast<const std::int64_t*>(state);
  for (std::int64_t j = 0; j < outputs_; ++j) current().update(j, saved[j], saved[outputs_ + j]);
}

void ArgAccumulator::deinterleave(const LaneMap& map, std::int64_t outputs) {
  save(map.spare);
  const auto* const keys = reinterpret_cast<const std::int64_t*>(map.spare);
  const std::int64_t* const positions = keys + outputs_;
  start(outputs);
  initialize();
  for (std::size_t term = 0; term < map.of_term.size(); ++term) {
    for (std::int64_t j = 0; j < outputs; ++j) {
      const std::int64_t lane = map.of_term[term] + map.of_output[j];
      current().update(j, keys[lane], positions[lane] + map.positions[term]);
    }
  }
}

std::int64_t ArgAccumulator::wide_key(std::uint64_t bits) const {
  const int spare = 64 - 8 * size_of(keyed_.type);
  return static_cast<std::int64_t>(to_key(bits, keyed_.type, keyed_.code) << spare) >> spare;
}

void ArgAccumulator::correct_by(ArgAccumulator& selection) {
  initialize();
  selection.initialize();
  const std::int64_t lowest = wide_key(stand_in(recipe_, reading_, keyed_.type));
  const std::int64_t selected = selection.wide_key(1);
  for (std::int64_t j = 0; j < outputs_; ++j) {
    if (keys_[j] <= lowest)
      positions_[j] = selection.keys_[j] == selected ? selection.positions_[j] : -1;
  }
}

void ArgAccumulator::mark_empty(const TermCounts& terms) {
  // The lowest number is an infinity, and any NaN that is to lose is below it.
  const std::uint64_t sign = facts(recipe_.combine).finds_minimum ? 0 : sign_bit(keyed_.type);
  const std::int64_t lowest = keyed_.code.nans_lose() ? wide_key(infinity_bits(keyed_.type) | sign)
                                                      : std::numeric_limits<std::int64_t>::min();
  for (std::int64_t j = 0; j < outputs_; ++j) {
    if (terms[j] == 0 || keys_[j] < lowest) positions_[j] = -1;
  }
}

/// Of the keys in `lane_keys_`.
void ArgAccumulator::write_values(const ResultWriter& writer, std::int64_t first) {
  key_kernels(keyed_.type).decode(lane_keys_, outputs_, keyed_.code);
  writer.write(lane_keys_, keyed_.type, first, outputs_);
}

void ArgAccumulator::finish(const ResultWriter& writer, std::int64_t first) {
  const ResultWriter& positions = recipe_.with_indices ? writer.indices() : writer;
  const bool may_be_empty = writer.terms().may_be_zero || keyed_.code.nans_lose();
  if (is_empty_ && lanes_ && lanes_->first == 0 && lanes_->step == 1 && !may_be_empty &&
      !recipe_.has_init) {
    if (recipe_.with_indices) write_values(writer, first);
    return positions.write(lane_rows_, integer_type(size_of(keyed_.type), true), first, outputs_);
  }
  initialize();
  if (may_be_empty) mark_empty(writer.terms());
  positions.write(reinterpret_cast<const std::byte*>(positions_), DType::i64, first, outputs_);
  if (!recipe_.with_indices) return;

  const std::int64_t nothing = wide_key(recipe_.has_init ? recipe_.init[0] : keyed_.code.quiet_nan);
  const std::int64_t least = recipe_.has_init ? nothing : std::numeric_limits<std::int64_t>::min();
  by_width([&]<class Key>(Key) {
    Key* const keys = reinterpret_cast<Key*>(lane_keys_);
    for (std::int64_t j = 0; j < outputs_; ++j)
      keys[j] = static_cast<Key>(positions_[j] < 0 ? nothing : std::max(keys_[j], least));
  });
  write_values(writer, first);
}

}  // namespace flipfold::detail::cpu
