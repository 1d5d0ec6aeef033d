// The emulator's streams, events and graphs.
#include <algorithm>
#include <utility>

#include "api.hpp"

namespace emulator {

CUstream_st& stream_at(CUstream handle) {
  CUctx_st& context = current_context();
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return context.legacy();
  require(handle != CU_STREAM_PER_THREAD, CUDA_ERROR_NOT_SUPPORTED, "no stream per thread here");
  require(handle->context == &context, CUDA_ERROR_INVALID_HANDLE,
          "the stream is another context's");
  return *handle;
}

void forbid_during_capture() {
  const std::list<CUstream_st>& streams = current_context().streams;
  require(std::none_of(streams.begin(), streams.end(),
                       [](const CUstream_st& one) { return one.capture.has_value(); }),
          CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a stream is being captured");
}

}  // namespace emulator

struct CUgraphExec_st : CUgraph_st {};

using emulator::current_context;
using emulator::guarded;
using emulator::require;
using emulator::stream_at;

CUresult cuCtxSynchronize() {
  return guarded([&] {
    emulator::forbid_during_capture();
    ++emulator_ledger()->waits;
    CUctx_st& context = current_context();
    context.finish();
    if (context.fault) throw emulator::Fault(*context.fault);  // It stays: destructors call this.
  });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return guarded([&] {
    emulator::forbid_during_capture();
    ++emulator_ledger()->waits;
    CUstream_st& stream = stream_at(handle);
    stream.run_until(stream.submitted);
    if (const auto fault = std::exchange(stream.context->fault, std::nullopt))
      throw emulator::Fault(*fault);
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return guarded([&] { *stream = &current_context().add_stream(); });
}

// It is kept, for its work and for the events that name it.
CUresult cuStreamDestroy(CUstream stream) {
  return guarded([&] { stream_at(stream); });
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return guarded([&] { *id = stream_at(stream).id; });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return guarded([&] {
    current_context();
    *event = new CUevent_st;
  });
}

CUresult cuEventDestroy(CUevent event) {
  return guarded([&] { delete event; });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return guarded([&] { *event = {&stream_at(stream), stream_at(stream).submitted}; });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return guarded([&] {
    stream_at(stream).submit([awaited = *event] {
      if (awaited.stream != nullptr) awaited.stream->run_until(awaited.count);
    });
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return guarded([&] {
    *status =
        stream_at(stream).capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return guarded([&] { stream_at(stream).capture = CUgraph_st{}; });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return guarded([&] {
    const std::optional<CUgraph_st> captured =
        std::exchange(stream_at(stream).capture, std::nullopt);
    require(captured.has_value(), CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    *graph = new CUgraph_st(*captured);
  });
}

CUresult cuGraphInstantiate(CUgraphExec* runnable, CUgraph graph, unsigned long long /*flags*/) {
  return guarded([&] { *runnable = new CUgraphExec_st{*graph}; });
}

CUresult cuGraphLaunch(CUgraphExec runnable, CUstream stream) {
  return guarded([&] {
    for (const auto& work : runnable->work) stream_at(stream).submit(work);
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return guarded([&] { delete graph; });
}

CUresult cuGraphExecDestroy(CUgraphExec runnable) {
  return guarded([&] { delete runnable; });
}
