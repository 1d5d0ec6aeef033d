// The faults in a reduction's values, from the terms that it loads to the position that it stores.
#pragma once

#include "arithmetic.hpp"
#include "stretches.hpp"

namespace flipfold::drawn {

struct FaultyArithmetic {
  const Arithmetic& right;
  const Draw& draw;

  /// The terms that each output gets besides its own. Without a fault, that is any `init`.
  std::vector<Word> starts(const Call& call, std::int64_t terms) const;
  /// `position` is that of the element among its output's terms.
  Word loaded(Word word, const std::byte* element, std::int64_t position) const;
  void combine(Total& total, Total later) const;
  /// What the joining pass reads back for the total of a stretch.
  Total partial(Total total, const Stretch& stretch) const;
  std::int64_t position(Total total) const;
};

}  // namespace flipfold::drawn
