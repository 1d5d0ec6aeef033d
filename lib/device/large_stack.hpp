#pragma once

#include <functional>

namespace flipfold::detail::device {

/// Runs `work` on the calling thread, with 8 MiB of stack and the default floating-point mode. A
/// vendor's compiler and its start-up take both for granted, and a caller's thread may have
/// neither. Throws what `work` throws, or OutOfMemory.
void run_on_large_stack(const std::function<void()>& work);

}  // namespace flipfold::detail::device
