// Looks for a case that fails, and shrinks it. `flipfold conform` and the properties both use this.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "generators/focus.hpp"
#include "judge/judge.hpp"

namespace flipfold::conformance {

struct Search {
  Focus focus;
  std::uint64_t seed = 0;
  /// On a device, compiling is the cost. So cases come in families that mostly share their kernels.
  int families = 0;
  int cases_per_family = 1;
  int max_block_size = 1024;
};

struct Finding {
  Case shrunk;
  Judgement judgement;
};

struct Findings {
  int passed = 0;
  int unsupported = 0;
  /// The search stops at the first failure. Short of one, this is the first case that differs.
  std::optional<Finding> worst;
};

Findings search(const Search& settings, const std::function<Judgement(const Case&)>& test);

}  // namespace flipfold::conformance
