// Building messages.
#pragma once

#include <locale>
#include <sstream>
#include <string>
#include <string_view>

#include "flipfold/error.hpp"

namespace flipfold::detail {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());  // Kernel source goes through here too.
  (text << ... << parts);
  return text.str();
}

/// Of ASCII's letters, whatever the locale.
inline std::string lowercase(std::string_view text) {
  std::string lower;
  for (const char c : text) lower += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// Kept out of line, so that a check costs its caller one branch.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Parts&... parts) {
  throw InvalidArgument(concat(parts...));
}

}  // namespace flipfold::detail
