// An operator that is not a statistic, over the selected terms of one output.
#pragma once

#include <optional>

#include "arithmetic.hpp"
#include "terms.hpp"

namespace flipfold::drawn {

struct SelectedFold {
  Arithmetic right;
  std::optional<Word> init;
  bool weighted;
  const Draw& draw;

  /// Not for `argmin` or `argmax`. Any `init` goes in `inits` times.
  Word value(const Terms& terms, std::int64_t inits) const;
  /// That of the least or the greatest term, or -1.
  std::int64_t position(const Terms& terms) const;

 private:
  /// An index into `values`, which is not empty.
  std::size_t winner(Values values, bool for_position) const;
  Word extreme(Values values) const;
  Word total(Values values) const;
  Word total_of_terms(const Terms& terms) const;
  Word product(Word term, Word weight) const;
  double divisor(const Terms& terms) const;
};

}  // namespace flipfold::drawn
