// What the command says to people. Text from a target or a file may be in any of it, so control
// characters are always shown escaped.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <string_view>
#include <utility>

namespace flipfold::conformance {

/// Refuses an output file that cannot be written. If it is standard output, then that is the
/// file's alone: `say` writes to standard error from now on, and a second such file is refused.
void reserve_output(const std::filesystem::path& path);

void say_text(std::string_view text);

template <class... Arguments>
void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  say_text(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// One line on standard error, after the command's name.
void complain(std::string_view message);

}  // namespace flipfold::conformance
