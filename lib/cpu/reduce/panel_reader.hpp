#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/reduce/term_reader.hpp"
#include "cpu/reduce/tiling.hpp"

namespace flipfold::detail::cpu {

/// Makes the panel of each step: where it lies if the kernels can read it there, and otherwise in
/// a cache-sized scratch tile.
class PanelReader {
 public:
  static std::int64_t scratch_bytes(const Recipe& recipe, std::int64_t width) {
    return TermReader::scratch_bytes(recipe) + most_operands * Arena::piece_bytes(width);
  }

  PanelReader(const ReducePlan& plan, const Tiling& tiling, const Reading& reading,
              const Arrays& arrays, Arena& arena);

  /// Moves to the tile at `tile`, and returns how many lanes it has.
  std::int64_t start(const Odometer<ReduceAxis>& tile);

  /// Valid until the next call.
  const Panel& read(const Odometer<ReduceAxis>& step);

 private:
  static constexpr int most_operands = 3;

  void find_runs(const OperandReader& operand, std::int64_t* offsets) const;

  const Tiling& tiling_;
  bool joins_rows_;
  TermReader reader_;
  /// When gathering: for each operand in turn, the offsets of its runs from the tile's first
  /// element.
  std::int64_t* offsets_;
  ReduceAxis tile_{};
  std::int64_t outputs_ = 0;
};

}  // namespace flipfold::detail::cpu
