// The second stage of an exact sum, for a tile of outputs: see core/exact.hpp.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/exact/wide_sum.hpp"
#include "cpu/reduce/reading.hpp"
#include "cpu/reduce/result_writer.hpp"
#include "cpu/simd/fold.hpp"

namespace flipfold::detail::cpu {

/// An accumulator that also has `choose`. Its panels hold mapped `work` values.
class ExactFallback {
 public:
  /// The sums of a tile stay in the second-level cache.
  static constexpr std::int64_t max_width = 128;

  static constexpr std::int64_t state_bytes(const Recipe& /*recipe*/, std::int64_t width) {
    return Arena::piece_bytes(width * std::int64_t{sizeof(WideSum)} / 8);
  }
  static constexpr std::int64_t scratch_bytes(const Recipe& recipe, std::int64_t width) {
    return state_bytes(recipe, width);
  }

  ExactFallback(const Recipe& recipe, const Reading& reading, Arena& arena, std::int64_t width);

  /// Finds the outputs of a tile that are in doubt, and takes no other's terms. False if none is.
  bool choose(const ResultWriter& writer, std::int64_t first, std::int64_t outputs);

  void start(std::int64_t /*outputs*/) {}
  void add_columns(const Panel& panel);
  void add_rows(const Panel& panel);
  void add_all(const Panel& panel);
  void save(std::byte* state);
  void merge(const std::byte* state);
  void finish(const ResultWriter& writer, std::int64_t first);

 private:
  /// Adds `count` terms, `stride` bytes apart.
  void add(WideSum& sum, const std::byte* terms, std::int64_t count, std::int64_t stride) const;

  const Recipe& recipe_;
  WideSum* sums_;  ///< One for each chosen output. Between tiles all are empty.
  std::int64_t outputs_ = 0;
  std::int64_t count_ = 0;
  std::array<std::int64_t, max_width> chosen_;
  alignas(8) std::array<std::byte, 8 * max_width> results_;
};

}  // namespace flipfold::detail::cpu
