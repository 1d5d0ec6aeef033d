#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

#include "cases/printable.hpp"

namespace flipfold::conformance {

/// On standard error: one line that rewrites itself on a terminal, and elsewhere a line now and
/// then.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
  }

  void show(std::size_t done, std::size_t total, std::string_view target, std::string_view doing) {
    show_line(fmt::format("[{}/{}] {}: {}", done + 1, total, target, doing));
  }

  /// `done` is from 0 to 1.
  void show_bar(double done, std::string_view target, std::string_view doing) {
    const int percent = std::clamp(static_cast<int>(100 * done), 0, 100);
    show_line(fmt::format("[{:20}] {:3}% {:.24}: {}", std::string(percent / 5, '#'), percent,
                          target, doing));
  }

 private:
  void show_line(const std::string& text) {
    if (!on_terminal_ && Clock::now() - shown_ < std::chrono::seconds(10)) return;
    const std::string line = printable(text);
    shown_ = Clock::now();
    if (on_terminal_) return fmt::print(stderr, "\r\033[K{:.78}", line);
    fmt::print(stderr, "{}\n", line);
  }

  using Clock = std::chrono::steady_clock;

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point shown_ = Clock::now();
};

}  // namespace flipfold::conformance
