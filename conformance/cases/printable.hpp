// Characters that act on a terminal, or that cannot be seen on one.
#pragma once

#include <string>
#include <string_view>

namespace flipfold::conformance {

/// With an escape such as \x1b or \u202e for each control character but newline and tab, each mark
/// that reorders text, and each byte that is not UTF-8.
std::string printable(std::string_view text);

/// As in "a no-break space (U+00A0)", for the first character that looks like a plain space, a
/// hyphen or nothing, and is not. Empty if there is none.
std::string find_look_alike(std::string_view text);

}  // namespace flipfold::conformance
