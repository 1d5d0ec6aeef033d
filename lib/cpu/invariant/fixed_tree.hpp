// The tree of a batch-invariant reduction on the CPU. Only the recipe and the number of terms
// choose it, and the layout chooses only how the terms reach the kernels.
//
//   terms     ........ ........ ........ .....     a chunk is one row for `Fold::invariant_rows`
//   chunks       o        o        o       o       a block's chunks are one column
//   blocks            o                o           these go through a cascade, one at a time
//
// Threads may share an output's blocks, since each block's total is kept until all are merged.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/invariant/ordered_reader.hpp"

namespace flipfold::detail::cpu {

inline constexpr std::int64_t block_terms = std::int64_t{1} << 16;
inline constexpr std::int64_t most_blocks_at_once = 16;
/// No recipe takes more terms than this as a column.
inline constexpr std::int64_t most_terms_as_columns = 32;

class FixedTree {
 public:
  static std::int64_t scratch_bytes(const ReducePlan& plan);

  /// `code` is that of the accumulator that will take the totals.
  FixedTree(const ReducePlan& plan, const Reading& reading, const Arrays& arrays,
            const KeyCode& code, Arena& arena);

  int state_size() const { return state_size_; }

  /// Whether one call of a kernel folds all of it, so that no total is stored twice.
  bool takes_in_one_call(const TermRange& block) const {
    return has_strips_ && block.count > 1 && block.count <= chunk_terms_ &&
           reader_.is_contiguous(block);
  }

  /// Folds one block of each output. `totals` has a vector's room after it.
  void fold_block(std::byte* totals, const TermRange& block);
  /// The same for up to `most_blocks_at_once` blocks, whose totals are `pitch` bytes apart.
  /// Together they make longer streams of addresses.
  void fold_blocks(std::byte* totals, std::int64_t pitch, const TermRange& blocks);

 private:
  void fold_as_columns(std::byte* totals, const TermRange& range);
  void fold_as_rows(std::byte* totals, const TermRange& range);
  void fold_chunks_of_one(std::byte* total, const TermRange& block);
  void fold_chunks_of_several(std::byte* totals, const TermRange& block);
  void merge_chunks(std::byte* totals, const std::byte* chunks, const TermRange& block) const;

  const Fold& fold_;
  const KeyCode& code_;
  OrderedReader reader_;
  bool has_strips_;
  bool is_cached_;
  std::int64_t most_as_columns_;
  std::int64_t chunk_terms_;
  int state_size_;
  std::byte* chunk_totals_;
  const std::byte* chunk_totals_end_;
};

}  // namespace flipfold::detail::cpu
