// The OpenCL runtime as a part of the process: its errors, and when it can no longer be called.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <functional>

namespace flipfold::detail::opencl {

/// False in the child of a fork, and after the runtime's compiler has run out of memory. Any call
/// into the runtime may then hang, even one that only frees something.
bool runtime_is_usable();

/// Throws DeviceLost, with the reason, if it is not.
void require_runtime();

/// Throws flipfold's own error for what the bindings threw.
[[noreturn]] void throw_translated(const cl::Error& error);

/// Runs `call`, which uses the runtime, and throws only flipfold's own errors.
auto translated(const auto& call) {
  require_runtime();
  try {
    return call();
  } catch (const cl::Error& error) {
    throw_translated(error);
  }
}

/// Runs `call`, which enters the runtime's compiler for `program`. Throws OutOfMemory at once if
/// the process has too little room for a compiler, which would not survive running out.
void run_compiler(cl::Program& program, const std::function<void()>& call);

}  // namespace flipfold::detail::opencl
