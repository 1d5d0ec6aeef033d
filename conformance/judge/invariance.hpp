// The check of call.batch_invariant.
#pragma once

#include "judge/judge.hpp"

namespace flipfold::conformance {

/// Makes the call again for a few of its outputs, each alone and as one dense row, and compares the
/// bits with those in `after`. It is `inconclusive` if the target declares no such call.
Judgement judge_outputs_alone(Target& target, const Case& c, const Memory& before,
                              const Memory& after);

}  // namespace flipfold::conformance
