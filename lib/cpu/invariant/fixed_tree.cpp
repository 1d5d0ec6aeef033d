#include "cpu/invariant/fixed_tree.hpp"

#include <algorithm>

#include "core/lookahead.hpp"

namespace flipfold::detail::cpu {
namespace {

/// The most outputs whose chunks' totals are held at once.
constexpr std::int64_t most_chunked_outputs = 64;
constexpr std::int64_t most_chunk_totals = most_chunked_outputs * block_terms / max_row_length;
static_assert(most_blocks_at_once <= most_chunked_outputs);

int words_of(const ReducePlan& plan) { return facts(plan.recipe.combine).words; }

/// Calls `visit(first, some)` for up to `most` outputs at a time.
void in_groups(const TermRange& range, std::int64_t most, const auto& visit) {
  const std::int64_t outputs = range.across.extent;
  if (outputs <= most) return visit(0, range);
  for (std::int64_t first = 0; first < outputs; first += most)
    visit(first, range.some_outputs(first, std::min(most, outputs - first)));
}

}  // namespace

std::int64_t FixedTree::scratch_bytes(const ReducePlan& plan) {
  return OrderedReader::scratch_bytes(plan) +
         words_of(plan) * Arena::piece_bytes(most_chunk_totals);
}

FixedTree::FixedTree(const ReducePlan& plan, const Reading& reading, const Arrays& arrays,
                     const KeyCode& code, Arena& arena)
    : fold_(*reading.fold),
      code_(code),
      reader_(plan, reading, arrays, arena),
      has_strips_(reading.longest_in_strips > 0),
      is_cached_(plan.elements() * size_of(plan.recipe.input) <= Lookahead::cached_bytes),
      most_as_columns_(has_strips_                       ? max_tiny_row
                       : size_of(plan.recipe.input) <= 2 ? most_terms_as_columns
                                                         : most_terms_as_columns / 2),
      chunk_terms_(reading.longest_row),
      state_size_(fold_.next->input_size),
      chunk_totals_(arena.take(most_chunk_totals, words_of(plan))),
      chunk_totals_end_(chunk_totals_ + words_of(plan) * Arena::piece_bytes(most_chunk_totals)) {}

void FixedTree::fold_block(std::byte* totals, const TermRange& block) {
  if (block.count == 0) return fold_.clear(totals, block.across.extent);
  if (block.count <= most_as_columns_) return fold_as_columns(totals, block);
  if (block.count <= chunk_terms_) return fold_as_rows(totals, block);
  // The kernels read several rows at once: one output's chunks, or a chunk of several outputs.
  const bool has_few_chunks =
      is_cached_ && block.count < bands * chunk_terms_ && block.across.extent >= bands;
  const bool one_by_one = reader_.is_dense(block) && !has_few_chunks;
  in_groups(block, one_by_one ? 1 : most_chunked_outputs,
            [&](std::int64_t first, const TermRange& some) {
              one_by_one ? fold_chunks_of_one(totals + first * state_size_, some)
                         : fold_chunks_of_several(totals + first * state_size_, some);
            });
}

void FixedTree::fold_blocks(std::byte* totals, std::int64_t pitch, const TermRange& blocks) {
  const std::int64_t whole = reader_.is_dense(blocks) ? blocks.count / block_terms : 0;
  const std::int64_t chunks = block_terms / chunk_terms_;
  for (std::int64_t output = 0; whole > 0 && output < blocks.across.extent; ++output) {
    const TermRange row = blocks.some_outputs(output, 1);
    fold_as_rows(chunk_totals_, reader_.cut(row, whole * chunks, chunk_terms_));
    for (std::int64_t b = 0; b < whole; ++b) {
      merge_chunks(totals + b * pitch + output * state_size_,
                   chunk_totals_ + b * chunks * state_size_, row.some_terms(0, block_terms));
    }
  }
  for (std::int64_t b = whole; b * block_terms < blocks.count; ++b) {
    fold_block(
        totals + b * pitch,
        blocks.some_terms(b * block_terms, std::min(block_terms, blocks.count - b * block_terms)));
  }
}

void FixedTree::fold_as_columns(std::byte* totals, const TermRange& range) {
  if (has_strips_ && range.count > 1 && reader_.is_contiguous(range))
    return fold_.tiny_rows(totals, reader_.rows(range), code_);
  in_groups(range, reader_.most_columns(range), [&](std::int64_t first, const TermRange& some) {
    fold_.columns(totals + first * state_size_, true, reader_.columns(some), code_);
  });
}

void FixedTree::fold_as_rows(std::byte* totals, const TermRange& range) {
  in_groups(range, reader_.most_rows(range), [&](std::int64_t first, const TermRange& some) {
    fold_.invariant_rows(totals + first * state_size_, reader_.rows(some), code_);
  });
}

void FixedTree::fold_chunks_of_one(std::byte* total, const TermRange& block) {
  const std::int64_t whole = block.count / chunk_terms_;
  fold_as_rows(chunk_totals_, reader_.cut(block, whole, chunk_terms_));
  if (const std::int64_t rest = block.count - whole * chunk_terms_; rest != 0)
    fold_as_rows(chunk_totals_ + whole * state_size_, block.some_terms(block.count - rest, rest));
  merge_chunks(total, chunk_totals_, block);
}

void FixedTree::fold_chunks_of_several(std::byte* totals, const TermRange& block) {
  std::byte* row = chunk_totals_;
  for (std::int64_t done = 0; done < block.count; done += chunk_terms_) {
    fold_as_rows(row, block.some_terms(done, std::min(chunk_terms_, block.count - done)));
    row += block.across.extent * state_size_;
  }
  merge_chunks(totals, chunk_totals_, block);
}

void FixedTree::merge_chunks(std::byte* totals, const std::byte* chunks,
                             const TermRange& block) const {
  const std::int64_t outputs = block.across.extent;
  fold_.next->columns(totals, true,
                      {chunks, chunk_totals_end_, ceil_div(block.count, chunk_terms_), outputs,
                       outputs * state_size_},
                      {});
}

}  // namespace flipfold::detail::cpu
