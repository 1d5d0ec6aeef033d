// Gathers one output's terms, less those that a mask or NaN-skipping leaves out.
#pragma once

#include "arithmetic.hpp"
#include "plan.hpp"
#include "stretches.hpp"
#include "terms.hpp"

namespace flipfold::drawn {

/// The source, the mask or the weights. Outputs and terms are both in row-major order.
class Input {
 public:
  /// If the destination may overlap it, it is read from a copy.
  Input(const View& view, bool may_overlap);

  /// At most a batch. They are valid until the next call.
  Places places(std::int64_t output, std::int64_t first, std::int64_t count);

 private:
  Axis outputs_;
  Axis terms_;
  std::byte* base_;
  std::vector<std::byte> copy_;
  Offsets table_;
};

class Selector {
 public:
  Selector(const Call& call, const View& view, const Arithmetic& right, const Draw& draw);

  /// Positions count from the start of `stretch`.
  void gather(std::int64_t output, Stretch stretch, Terms& terms);

 private:
  void load_batch(std::int64_t output, std::int64_t first, std::int64_t count);
  void choose(std::int64_t output, std::int64_t first, std::int64_t count);
  /// Copies the words that are selected, or else the others, to the end of `list`.
  void append(std::vector<Word>& list, const Word* words, std::int64_t count, bool selected) const;
  void split_into_blocks(std::int64_t extent, Terms& terms) const;

  const Arithmetic& right_;
  const Draw& draw_;
  Input source_;
  std::optional<Input> mask_;
  std::optional<Input> weights_;
  bool skips_nan_;
  std::int64_t mask_repeats_ = 1;  ///< How many of an output's terms share an element of the mask.
  std::array<Word, batch> term_words_;
  std::array<Word, batch> weight_words_;
  std::array<bool, batch> selected_;
};

}  // namespace flipfold::drawn
