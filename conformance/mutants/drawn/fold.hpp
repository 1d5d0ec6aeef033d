// Folds a stretch of terms for each of a batch of outputs.
#pragma once

#include "faulty_arithmetic.hpp"
#include "plan.hpp"

namespace flipfold::drawn {

using Totals = std::array<Total, batch>;

class Folder {
 public:
  Folder(const Plan& plan, FaultyArithmetic arithmetic)
      : plan_(plan), right_(arithmetic.right), faulty_(arithmetic) {}

  /// `outputs` has the source's offsets. An empty stretch gives the identity.
  void fold(const Run& outputs, Stretch stretch, Totals& totals);
  void join(Totals& totals, const Totals& later, std::int64_t count, bool faulty) const;

 private:
  /// Takes at most a batch of terms into `totals`.
  void accumulate(const Run& outputs, Stretch stretch, Totals& totals);
  /// Fills `words_`. The elements' positions are `first`, `first + step` and so on.
  void load_terms(Places places, bool faulty, std::int64_t first, std::int64_t step);
  template <class Visit>
  void with_either_combiner(bool faulty, const Visit& visit) const;

  const Plan& plan_;
  const Arithmetic& right_;
  FaultyArithmetic faulty_;
  std::array<Word, batch> words_;
  Offsets term_offsets_;
  Offsets source_offsets_;
};

}  // namespace flipfold::drawn
