#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include <array>
#include <csignal>

#include "targets/descriptor.hpp"

namespace flipfold::conformance {

/// Has the kernel kill a process group when this object ends, or this process does, even by
/// SIGKILL. It is a pipe whose two ends are both held here, and each of which is set to signal the
/// group when the other closes.
class Lifeline {
 public:
  Lifeline() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("make a pipe");
    ends_ = {Descriptor(ends[0]), Descriptor(ends[1])};
  }

  void tie(pid_t group) const {
    for (const Descriptor& end : ends_) {
      fcntl(end.get(), F_SETOWN, -group);
      fcntl(end.get(), F_SETSIG, SIGKILL);
      fcntl(end.get(), F_SETFL, O_ASYNC);
    }
  }

 private:
  std::array<Descriptor, 2> ends_;
};

}  // namespace flipfold::conformance
