#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "cpu/reduce/interleaving.hpp"
#include "cpu/reduce/reading.hpp"
#include "cpu/reduce/result_writer.hpp"
#include "cpu/runtime/host_memory.hpp"
#include "cpu/simd/search.hpp"

namespace flipfold::detail::cpu {

/// The accumulator of argmin and argmax: the best key of each output in a tile, and its logical
/// position. Ties go to the lower position, so panels may come in any order.
class ArgAccumulator {
 public:
  /// Narrow columns are widened to this many, so that neighbouring rows are separate streams.
  static constexpr std::int64_t wide_enough = 1024;
  /// The most columns or rows in one look at a panel.
  static constexpr std::int64_t max_lanes = 4096;

  static constexpr std::int64_t scratch_bytes(const Recipe& /*recipe*/, std::int64_t width) {
    return 2 * Arena::piece_bytes(width) + 2 * Arena::piece_bytes(max_lanes);
  }

  static constexpr std::int64_t state_bytes(const Recipe& /*recipe*/, std::int64_t width) {
    return 2 * Arena::piece_bytes(width);
  }

  ArgAccumulator(const Recipe& recipe, const Reading& reading, Arena& arena, std::int64_t width);

  void start(std::int64_t outputs);
  void add_columns(const Panel& panel);
  void add_rows(const Panel& panel);
  void set_row(std::int64_t output, const Panel& row);
  void add_all(const Panel& panel);
  void save(std::byte* state);
  void merge(const std::byte* state);
  void deinterleave(const LaneMap& map, std::int64_t outputs);
  void finish(const ResultWriter& writer, std::int64_t first);

  /// A stand-in ties with the lowest term. So if that has won, the first real term has, which
  /// `selection` has found among the marks.
  void correct_by(ArgAccumulator& selection);

 private:
  /// The logical position of what a kernel counts as index 0, and how much it grows with the index.
  struct Positions {
    std::int64_t first;
    std::int64_t step;
  };

  ArgState current() const { return {keys_, positions_, false}; }
  /// For a kernel that updates every output.
  ArgState for_update() { return {keys_, positions_, std::exchange(is_empty_, false)}; }
  void initialize();
  void update_from_lanes();
  void update_from_row(std::int64_t key, const Panel& row);
  void search_columns(const Panel& panel, std::int64_t copies);
  template <class Key>
  void search_batch(const Panel& panel);
  template <class Key>
  void search_short_rows(const Panel& panel);
  template <class Key>
  void find_largest(Key* keys, const Panel& panel) const;
  void mark_empty(const TermCounts& terms);
  void write_values(const ResultWriter& writer, std::int64_t first);
  /// The key of an element's bits, as the states hold it.
  std::int64_t wide_key(std::uint64_t bits) const;
  void by_width(const auto& visit) const;

  const Recipe& recipe_;
  const Reading& reading_;
  KeyEncoding keyed_;
  const SearchKernels& kernels_;
  const Fold& largest_;
  std::int64_t* keys_;
  std::int64_t* positions_;
  std::byte* lane_keys_;
  std::byte* lane_rows_;
  /// Set while each output has a lane that is not in its state yet. If that turns out to be all
  /// that there is, the lane's index is the result, and no state is ever made.
  std::optional<Positions> lanes_;
  std::int64_t outputs_ = 0;
  bool is_empty_ = true;  ///< As in ArgState.
};

}  // namespace flipfold::detail::cpu
