// Makes a failing case smaller and plainer, whether it was drawn, swept or written by hand.
// RapidCheck could shrink only those that it has drawn.
#pragma once

#include <cstdint>
#include <functional>

#include "judge/judge.hpp"

namespace flipfold::conformance {

/// A case this short is shown with its elements.
inline constexpr std::int64_t listed_elements = 16;

using Trial = std::function<Judgement(const Case&)>;

struct Shrunk {
  Case smallest;
  Judgement judgement;
};

/// `budget` is about the number of small cases that it may try; a large one, a crash and a timeout
/// count for more. No clock comes into it, so the result is the same on every machine.
Shrunk shrink(const Case& c, const Judgement& judgement, const Trial& test, std::int64_t budget);

}  // namespace flipfold::conformance
