// Building messages.
#pragma once

#include <locale>
#include <sstream>
#include <string>

#include "flipfold/error.hpp"

namespace flipfold::detail {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());  // Kernel source goes through here too.
  (text << ... << parts);
  return text.str();
}

/// Kept out of line, so that a check costs its caller one branch.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Parts&... parts) {
  throw InvalidArgument(concat(parts...));
}

}  // namespace flipfold::detail
