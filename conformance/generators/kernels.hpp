// What a declaration says that a target has, as a list of kernels. A kernel is an operator, a type
// and a path. With a form it is a cell, which is what coverage is counted in.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "targets/support.hpp"

namespace flipfold::conformance {

/// How one `supports` line lets a kernel be called.
struct Signature {
  const Support* support;
  /// A plain call for each rank and set of dims, from the lowest rank. Every extent is 1.
  std::vector<Case> calls;
  std::vector<Form> forms;
};

struct Kernel {
  std::optional<Op> op;
  Element element;  ///< An opaque one stands for every size.
  bool exact = false;
  Path path = Path::whole;
  std::vector<Signature> signatures = {};
  bool selects = false;  ///< Its calls have masks, weights, segments or indices, or skip NaNs.

  /// As in "sum f32 rows".
  std::string name() const;
};

/// Reverse, and then each operator.
std::vector<std::optional<Op>> all_ops();

/// The kernels of one operator. They point into `supports`.
std::vector<Kernel> declared_kernels(const std::optional<Op>& op,
                                     std::span<const Support> supports);

/// Those of `kernels` that can be given some selection, as kernels that always are.
std::vector<Kernel> selecting(std::vector<Kernel> kernels);

/// What the spec has and no line declares, as in {"forms", {"inplace", "shared"}}.
using Undeclared = std::vector<std::pair<std::string, std::vector<std::string>>>;

/// Its keys, in order.
inline constexpr auto undeclared_keys =
    std::to_array<std::string_view>({"ops", "types", "forms", "layouts", "out_layouts", "options",
                                     "checks", "features", "paths", "knobs"});

Undeclared undeclared_by(std::span<const Support> supports);

}  // namespace flipfold::conformance
