// The questions of a probe. Each sets its fields of the result, or throws CannotTell. Any may throw
// DoesNotRepeat.
#pragma once

#include <cstdint>

#include "probe/specimen.hpp"

namespace flipfold::conformance {

/// `batch_invariant` and `first_batch`.
void probe_batches(Specimen& specimen, ProbeResult& result);
void probe_layouts(Specimen& specimen, ProbeResult& result);

void probe_accumulator(Specimen& specimen, ProbeResult& result);
/// For a plain sum that repeats, and whose narrowest total has this many bits.
std::int64_t find_longest_chain(Specimen& specimen, std::int64_t accumulator_bits);

}  // namespace flipfold::conformance
