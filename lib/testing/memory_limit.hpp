#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <stdexcept>

namespace flipfold::testing {

/// While it lives, the process can map only `room` more bytes.
class MemoryLimit {
 public:
  explicit MemoryLimit(rlim_t room) {
    getrlimit(RLIMIT_AS, &before_);
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit tight{pages * static_cast<rlim_t>(getpagesize()) + room, before_.rlim_max};
    if (setrlimit(RLIMIT_AS, &tight) != 0) throw std::runtime_error("cannot limit memory");
  }
  MemoryLimit(const MemoryLimit&) = delete;
  MemoryLimit& operator=(const MemoryLimit&) = delete;
  ~MemoryLimit() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

}  // namespace flipfold::testing
