#include "streams.hpp"

#include <utility>

void CUstream_st::submit(std::function<void()> work) {
  if (capture) {
    capture->work.push_back(std::move(work));
  } else {
    pending.push_back(std::move(work));
    ++submitted;
  }
}

void CUstream_st::run_until(std::uint64_t count) {
  while (submitted - pending.size() < count) {
    const std::function<void()> work = std::move(pending.front());
    pending.pop_front();
    try {
      work();
    } catch (const emulator::Fault& fault) {
      if (!context->fault) context->fault = fault;
    }
  }
}

CUctx_st::CUctx_st(int device) : ordinal(device) { add_stream(); }

CUstream_st& CUctx_st::add_stream() {
  static unsigned long long made = 0;
  streams.push_back({this, ++made});
  return streams.back();
}

void CUctx_st::finish() {
  for (bool busy = true; std::exchange(busy, false);) {
    for (CUstream_st& stream : streams) {
      if (stream.pending.empty()) continue;
      stream.run_until(stream.submitted - stream.pending.size() + 1);
      busy = true;
    }
  }
}
