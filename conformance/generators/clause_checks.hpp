#pragma once

#include <string_view>
#include <vector>

#include "generators/focus.hpp"

namespace flipfold::conformance {

/// The random cases that lean on one clause. A clause's examples are checks too.
struct Check {
  std::string_view clause;
  Focus focus;
};

const std::vector<Check>& checks();

}  // namespace flipfold::conformance
