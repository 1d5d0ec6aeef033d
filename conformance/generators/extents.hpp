// Extents for a kernel's cases. They know no target's thresholds.
#pragma once

#include <cstdint>

#include "cases/case.hpp"
#include "generators/rng.hpp"

namespace flipfold::conformance {

/// Which of a call's dims are long.
enum class Proportions : std::uint8_t {
  many_terms,    ///< The named dims.
  many_outputs,  ///< The others.
  one_term,      ///< The same, and each named dim has extent 1.
  no_terms,      ///< The same, and one named dim has extent 0.
  balanced,      ///< All of them share the size.
};

/// How the long dims' extents come from the size that is asked for.
enum class Length : std::uint8_t {
  any_length,    ///< About that, as `draw_length` gives.
  exact,         ///< Their product is the size.
  ragged,        ///< Odd, and just past it, so that the last of any tiles is partial.
  round_length,  ///< A multiple of many tiles.
};

/// Every length up to a few hundred, and those beside each power of two and round number up to
/// `most`.
Index swept_lengths(std::int64_t most);

/// A little more than `least`, as tiles are seldom meant for or as they are cut: odd, a multiple of
/// many round numbers, or beside a multiple of a large power of two.
std::int64_t draw_length(std::int64_t least, Rng& rng);

/// Extents for the call's rank and dims. Its long dims have about `size` elements in all. The short
/// ones come from `short_dice`.
Index draw_extents(const Case& c, Proportions proportions, std::int64_t size, Length length,
                   Rng short_dice, Rng& rng);

}  // namespace flipfold::conformance
