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

/// One of a clause's fixed cases, as the target can be asked it. What the clause is about stays.
/// The rest may change: the type, the result's type, the form, the rank, how the dims are named,
/// the number of elements and, in an example about every operator, the operator.
std::optional<Case> bent(const Case& c, std::string_view clause, bool is_example,
                         std::span<const Support> supports);

/// The same call in a form that the target has. A line that names a form keeps it.
std::optional<Case> in_declared_form(const Case& c, std::span<const Support> supports);

/// Gives it the first result type that is valid and declared, if there is one.
void fit_result(Case& c, const Support& support);

/// Gives its mask and its weights layouts that are declared.
void fit_sides(Case& c, const Support& support);

/// Gives it the nearest number of elements that is declared.
void fit_elements(Case& c, const Support& support);

/// Whether fitting left the features that the focus insists on.
bool keeps_focus(const Case& drawn, const Case& fit, const Focus& focus);

}  // namespace flipfold::conformance
