#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace flipfold::conformance {

struct RandomKind {
  bool cached = false;   ///< They fit a core's second-level cache, and run on one thread.
  bool turning = false;  ///< They are reverses whose destination is in another order.
};

/// Cases for a hunt for slow layouts. By default they are large, and four in five are dense arrays
/// of any rank up to 6, in any order; the rest are batches of images, crops and logits. A seed's
/// `n`th case is the same for any count, and on any machine.
std::vector<std::string> random_case_lines(std::int64_t count, std::uint64_t seed,
                                           const RandomKind& wanted = {});

}  // namespace flipfold::conformance
