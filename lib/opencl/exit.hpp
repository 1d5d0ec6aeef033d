// A runtime that compiles on threads of its own, as PoCL does, crashes if the process ends while it
// works, because its compiler's static objects are destroyed under it.
#pragma once

#include "opencl/runtime.hpp"

namespace flipfold::detail::opencl {

/// While one lives, the end of the process waits for the queue's work.
class FinishedAtExit {
 public:
  explicit FinishedAtExit(const cl::CommandQueue& queue);
  FinishedAtExit(const FinishedAtExit&) = delete;
  FinishedAtExit& operator=(const FinishedAtExit&) = delete;
  ~FinishedAtExit();

 private:
  const cl::CommandQueue& queue_;
};

/// Whether the compiler's static objects may be gone, so that no kernel can be freed.
bool is_exiting();

}  // namespace flipfold::detail::opencl
