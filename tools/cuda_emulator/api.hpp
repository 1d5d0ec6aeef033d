// What the emulator's driver functions share.
#pragma once

#include <cuda.h>

#include "ledger.hpp"
#include "streams.hpp"

namespace emulator {

/// Runs a function's body under the one lock, once cuInit has been called, and returns its Fault.
CUresult guarded(void (*run)(const void* body), const void* body);

/// Unlike a std::function, this allocates nothing before the ledger says that a call has begun.
template <class Body>
CUresult guarded(const Body& body) {
  return guarded([](const void* erased) { (*static_cast<const Body*>(erased))(); }, &body);
}

/// The calling thread's. Like the next two, it throws Fault.
CUctx_st& current_context();
/// One of the current context's.
CUstream_st& stream_at(CUstream handle);
/// What would invalidate a capture in CUDA's strictest mode calls this.
void forbid_during_capture();

}  // namespace emulator
