#pragma once

#include <chrono>
#include <cstdint>

#include "cases/words.hpp"
#include "command/commands.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {

/// `--time-limit`: after it, a run starts nothing more.
class Deadline {
 public:
  explicit Deadline(const Given& seconds)
      : seconds_(seconds ? parse_integer("--time-limit", *seconds) : INT64_MAX) {
    if (seconds_ < 0)
      detail::refuse("--time-limit is ", seconds_, ", but must be 0 or more seconds");
  }

  bool has_passed() const {
    return std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start_).count() >=
           seconds_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::int64_t seconds_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace flipfold::conformance
