// Single elements, as text and as bytes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "flipfold/dtype.hpp"

namespace flipfold::conformance {

using Bytes = std::vector<std::byte>;

/// A number, or "0x" and the element's bits. `what` names it in the InvalidArgument.
Bytes parse_literal(std::string_view what, std::string_view text, Element element);

/// The shortest literal for these bytes. A NaN shows its bits only if `exact`.
std::string format_literal(const std::byte* bytes, Element element, bool exact);

/// Rounds `value` to a float type, and writes it.
void store_float(std::byte* bytes, double value, DType type);

}  // namespace flipfold::conformance
