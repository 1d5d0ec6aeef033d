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

#include "cpu/reduce/interleaving.hpp"
#include "cpu/reduce/reading.hpp"
#include "cpu/reduce/result_writer.hpp"
#include "cpu/runtime/host_memory.hpp"
#include "cpu/simd/fold.hpp"

namespace flipfold::detail::cpu {

/// An accumulator takes the panels of one tile, and gives its results. Every accumulator has the
/// public members that this one has, down to `finish`.
class CascadeAccumulator {
 public:
  /// The working memory of one accumulator, and the size of what `save` writes.
  static std::int64_t scratch_bytes(const Recipe& recipe, std::int64_t width) {
    return words_of(recipe) * one_word_bytes(levels_of(recipe), width);
  }
  static std::int64_t state_bytes(const Recipe& recipe, std::int64_t width) {
    return words_of(recipe) * Arena::piece_bytes(width);
  }

  /// For tiles of up to `width` outputs. `least` picks a side of minmax.
  CascadeAccumulator(const Recipe& recipe, const Reading& reading, Arena& arena, std::int64_t width,
                     bool least = false);

  void start(std::int64_t outputs);

  /// Where the results are just the totals of one step, that step can leave them in their `place`
  /// in the destination. Optional, and only between `start` and that step.
  void total_into(std::byte* place);

  /// Column `j` belongs to output `j`.
  void add_columns(const Panel& panel);
  /// Row `r` belongs to output `r`, and is no longer than `Fold::longest_row`.
  void add_rows(const Panel& panel);
  /// Row `r` has all the terms of output `r`, as `Fold::tiny_rows` takes them. Optional.
  void add_tiny_rows(const Panel& panel);
  /// Gives one output, which has had only stand-ins, all its terms as a row that `add_rows` takes.
  /// Optional.
  void set_row(std::int64_t output, const Panel& row);
  /// Every element belongs to the one output.
  void add_all(const Panel& panel);

  /// Hands what was added to a later `merge`, through `state_bytes` of scratch.
  void save(std::byte* state);
  void merge(const std::byte* state);

  /// Turns the totals of interleaved lanes into those of their first `outputs`. Optional.
  void deinterleave(const LaneMap& map, std::int64_t outputs);

  /// For a recipe that short-circuits: whether no further term can change an output. Optional.
  bool is_decided();

  /// Writes the outputs from number `first` on.
  void finish(const ResultWriter& writer, std::int64_t first);

  /// For a state of one word: combines `init`, and returns a value of `type()` for each output from
  /// number `first` on.
  const std::byte* results(std::int64_t first);
  /// For a caller that folds all of a tile's terms itself, with the first fold and this code: where
  /// it is to leave the totals.
  std::byte* place_for_totals();
  const KeyCode& code() const { return code_; }

  DType type() const { return type_; }
  std::int64_t outputs() const { return outputs_; }

  /// Enough for 2^62 elements at 64 steps a level, and for the stages before and after.
  static constexpr int max_levels = 14;

  static constexpr std::int64_t one_word_bytes(int levels, std::int64_t width) {
    return levels * Arena::piece_bytes(width) + 2 * Arena::piece_bytes(max_partials);
  }

 private:
  /// The most totals that are on their way to the next level at once.
  static constexpr std::int64_t max_partials = 256;

  /// Keys take any number of steps, so they need only the stages before and after.
  static int levels_of(const Recipe& recipe) { return recipe.compares() ? 4 : max_levels; }
  static int words_of(const Recipe& recipe) {
    return recipe.compares() ? 1 : facts(recipe.combine).words;
  }

  struct Level {
    const Fold* fold;
    std::int64_t steps;  ///< 0 if the level holds nothing, and its memory is stale.
  };

  std::byte* totals(int level) const {
    return level == 0 ? first_totals_ : memory_ + level * level_bytes_;
  }
  const KeyCode& code(int level) const;
  Level& reach(int level);
  void add_to_level(int level, const Panel& panel);
  void add_totals(int level, const std::byte* totals, std::int64_t rows);
  void pass_on(int level);
  int first_final_level() const { return levels_[0].fold->final ? 0 : 1; }
  int settle();
  int settle_with_init(std::int64_t first);
  void add_copies(std::int64_t copies);
  int state_size() const { return words_of(recipe_) * size_of(type_); }

  const Recipe& recipe_;
  const KeyKernels* keys_ = nullptr;
  DType type_;  ///< What the totals stand for.
  KeyCode code_;
  std::byte* memory_;
  std::byte* first_totals_;
  std::int64_t level_bytes_;
  std::array<std::byte*, 2> partials_;
  std::int64_t outputs_ = 0;
  std::uint8_t top_ = 0;  ///< The highest level in use.
  std::array<Level, max_levels> levels_;
};

/// The least and the greatest term. Each panel is read twice, and is small enough to stay cached.
class MinMaxAccumulator {
 public:
  static std::int64_t scratch_bytes(const Recipe& recipe, std::int64_t width) {
    return 2 * CascadeAccumulator::scratch_bytes(recipe, width);
  }
  static std::int64_t state_bytes(const Recipe& recipe, std::int64_t width) {
    return 2 * CascadeAccumulator::state_bytes(recipe, width);
  }

  MinMaxAccumulator(const Recipe& recipe, const Reading& reading, Arena& arena, std::int64_t width)
      : sides_{{{recipe, reading, arena, width, true}, {recipe, reading, arena, width, false}}},
        side_bytes_(Arena::piece_bytes(width)) {}

  void start(std::int64_t outputs) {
    for (CascadeAccumulator& side : sides_) side.start(outputs);
  }
  void add_columns(const Panel& panel) { add(&CascadeAccumulator::add_columns, panel); }
  void add_rows(const Panel& panel) { add(&CascadeAccumulator::add_rows, panel); }
  void add_tiny_rows(const Panel& panel) { add(&CascadeAccumulator::add_tiny_rows, panel); }
  void add_all(const Panel& panel) { add(&CascadeAccumulator::add_all, panel); }
  void save(std::byte* state) {
    sides_[0].save(state);
    sides_[1].save(state + side_bytes_);
  }
  void merge(const std::byte* state) {
    sides_[0].merge(state);
    sides_[1].merge(state + side_bytes_);
  }
  void deinterleave(const LaneMap& map, std::int64_t outputs) {
    for (CascadeAccumulator& side : sides_) side.deinterleave(map, outputs);
  }
  void finish(const ResultWriter& writer, std::int64_t first) {
    writer.write_pairs(sides_[0].results(first), sides_[1].results(first), sides_[0].type(), first,
                       sides_[0].outputs());
  }

 private:
  void add(void (CascadeAccumulator::*how)(const Panel&), const Panel& panel);

  std::array<CascadeAccumulator, 2> sides_;
  std::int64_t side_bytes_;
};

}  // namespace flipfold::detail::cpu
