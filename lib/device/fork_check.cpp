#include "device/fork_check.hpp"

#include <pthread.h>

#include "core/text.hpp"

namespace flipfold::detail::device {

int ForkCheck::forks() {
  static int count = 0;  // It changes only while a new child has one thread.
  [[maybe_unused]] static const int counting = pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count;
}

void ForkCheck::require_not_forked(std::string_view what) const {
  if (!is_forked()) return;
  throw DeviceLost(concat(what,
                          " was in use before this process was made by fork, and cannot be used "
                          "after it; use cpu here, or start the process with exec or spawn"));
}

}  // namespace flipfold::detail::device
