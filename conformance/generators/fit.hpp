// A kernel that sums dense floats would support one random case in a hundred. So cases are bent to
// what a target declares, and it gets as many as any other.
#pragma once

#include <optional>
#include <span>

#include "generators/focus.hpp"
#include "targets/support.hpp"

namespace flipfold::conformance {

/// With only the operators and types that some line has. Nothing if that leaves none.
std::optional<Focus> narrowed(Focus focus, std::span<const Support> supports);

/// The case, less whatever the target cannot be asked.
std::optional<Case> fitted(const Case& c, std::span<const Support> supports);

/// The same call, with another type or result type if the target needs that.
std::optional<Case> retyped(const Case& c, std::span<const Support> supports);

/// Whether fitting left the features that the focus insists on.
bool keeps_focus(const Case& drawn, const Case& fit, const Focus& focus);

}  // namespace flipfold::conformance
