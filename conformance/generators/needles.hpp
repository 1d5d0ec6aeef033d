// Giving a call a kind of data: hay in a short cycle, and needles among each output's terms.
#pragma once

#include "generators/rng.hpp"
#include "operators/operator_checks.hpp"

namespace flipfold::conformance {

/// Replaces the call's data. Successive `turn`s of one `deck` move the needles through the array:
/// to its ends, beside the edges of tiles, and into each of its stretches.
void set_data(Case& c, const DataKind& kind, const Rng& deck, std::int64_t turn);

/// The same, with the needles where they show the most. The last output gets the kind's set number
/// `first_set`, and each output before it the next.
void set_surest_data(Case& c, const DataKind& kind, const Rng& deck, std::int64_t turn,
                     std::size_t first_set);

}  // namespace flipfold::conformance
