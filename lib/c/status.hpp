// Turning an exception into a status and a message.
#pragma once

#include "flipfold/flipfold.h"

namespace flipfold::detail::c {

/// Each keeps the message for `flipfold_last_error`.
flipfold_status succeeded() noexcept;
flipfold_status status_of_current_exception() noexcept;

flipfold_status guarded(const auto& call) noexcept {
  try {
    call();
    return succeeded();
  } catch (...) {
    return status_of_current_exception();
  }
}

}  // namespace flipfold::detail::c
