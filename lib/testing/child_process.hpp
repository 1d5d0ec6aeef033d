#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <exception>

namespace flipfold::testing {

/// Whether `check` returns true in a forked child, and neither crashes, throws nor hangs there.
bool holds_after_fork(const auto& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      _exit(check() ? 0 : 1);
    } catch (const std::exception&) {
      _exit(2);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace flipfold::testing
