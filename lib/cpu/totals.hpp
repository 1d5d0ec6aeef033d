// The running totals of a tile of outputs.
//
// Totals form a cascade. The first level takes elements; when a level has taken as many steps as
// its Fold allows, its totals become one step of the next level and it starts again. That is what
// bounds the error of a float sum along every dim, and what lets narrow integers add up in narrow
// lanes.
//
//   elements --> level 0 --(every 64 steps)--> level 1 --(every 64)--> level 2 ...
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/fold_kernels.hpp"
#include "cpu/host_memory.hpp"
#include "cpu/result_writer.hpp"
#include "cpu/weave.hpp"

namespace flipfold::detail::cpu {

/// Totals, Extremes, Winners, Estimates and Recounts have the same members, and the walk takes any.
class Totals {
 public:
  /// Enough for 2^62 elements at 64 steps a level, and for the stages before and after.
  static constexpr int max_levels = 14;
  /// Keys take any number of steps, so they have only those stages.
  static constexpr int key_levels = 4;

  static constexpr std::int64_t scratch_bytes(std::int64_t width) {
    return max_levels * Arena::piece_bytes(width);
  }

  static constexpr std::int64_t state_bytes(std::int64_t width) {
    return Arena::piece_bytes(width);
  }

  /// For tiles of up to `width` outputs. `least` picks a side of minmax.
  Totals(const Recipe& recipe, Arena& arena, std::int64_t width, bool least = false);

  /// Whether the kernels read the recipe's input as it is. If not, panels hold mapped `work`
  /// values.
  static bool reads_input(const Recipe& recipe);

  void start(std::int64_t outputs);

  /// Column `j` belongs to output `j`.
  void add_columns(const Panel& panel);
  /// Row `r` belongs to output `r`, and is no longer than `max_row_length`.
  void add_rows(const Panel& panel);
  /// Every element belongs to the one output.
  void add_all(const Panel& panel);

  /// Hands what was added to a later `merge`, through `state_bytes` of scratch.
  void save(std::byte* state);
  void merge(const std::byte* state);

  /// Turns the totals of a weave's lanes into those of its first `outputs`. Exact sums have none.
  void unweave(const LaneMap& map, std::int64_t outputs);

  /// Combines `init`, and returns a value of `type()` for each output from number `first` on.
  const std::byte* results(std::int64_t first);
  DType type() const { return type_; }
  std::int64_t outputs() const { return outputs_; }

  void finish(const ResultWriter& writer, std::int64_t first) {
    writer.write(results(first), type_, first, outputs_);
  }

 private:
  struct Level {
    const Fold* fold;
    std::int64_t steps;  ///< 0 if the level holds nothing, and its memory is stale.
  };

  std::byte* totals(int level) const { return memory_ + level * level_bytes_; }
  const KeyCode& code(int level) const;
  Level& reach(int level);
  void add_to_level(int level, const Panel& panel);
  void add_totals(int level, const std::byte* totals, std::int64_t rows);
  void pass_on(int level);
  int first_final_level() const { return levels_[0].fold->final ? 0 : 1; }
  int settle();

  const Recipe& recipe_;
  const KeyKernels* keys_ = nullptr;
  DType type_;  ///< What the totals stand for.
  KeyCode code_;
  std::byte* memory_;
  std::int64_t level_bytes_;
  std::int64_t outputs_ = 0;
  int top_ = 0;  ///< The highest level in use.
  std::array<Level, max_levels> levels_;
};

/// Both ends of minmax. Panels are small enough that the second look at one finds it in the cache.
class Extremes {
 public:
  static constexpr std::int64_t scratch_bytes(std::int64_t width) {
    return 2 * (Totals::key_levels * Arena::piece_bytes(width));
  }

  static constexpr std::int64_t state_bytes(std::int64_t width) {
    return 2 * Totals::state_bytes(width);
  }

  Extremes(const Recipe& recipe, Arena& arena, std::int64_t width)
      : sides_{{{recipe, arena, width, true}, {recipe, arena, width, false}}},
        side_bytes_(Arena::piece_bytes(width)) {}

  void start(std::int64_t outputs) {
    for (Totals& side : sides_) side.start(outputs);
  }
  void add_columns(const Panel& panel) { add(&Totals::add_columns, panel); }
  void add_rows(const Panel& panel) { add(&Totals::add_rows, panel); }
  void add_all(const Panel& panel) { add(&Totals::add_all, panel); }
  void save(std::byte* state) {
    sides_[0].save(state);
    sides_[1].save(state + side_bytes_);
  }
  void merge(const std::byte* state) {
    sides_[0].merge(state);
    sides_[1].merge(state + side_bytes_);
  }
  void unweave(const LaneMap& map, std::int64_t outputs) {
    for (Totals& side : sides_) side.unweave(map, outputs);
  }
  void finish(const ResultWriter& writer, std::int64_t first) {
    writer.write_pairs(sides_[0].results(first), sides_[1].results(first), sides_[0].type(), first,
                       sides_[0].outputs());
  }

 private:
  void add(void (Totals::*how)(const Panel&), const Panel& panel);

  std::array<Totals, 2> sides_;
  std::int64_t side_bytes_;
};

}  // namespace flipfold::detail::cpu
