#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <string_view>

namespace flipfold::conformance {

/// One line on standard error that rewrites itself, if that is a terminal.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
  }

  void show(std::size_t done, std::size_t total, std::string_view target,
            std::string_view doing) const {
    if (!on_terminal_) return;
    fmt::print(stderr, "\r\033[K{:.78}",
               fmt::format("[{}/{}] {}: {}", done + 1, total, target, doing));
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace flipfold::conformance
