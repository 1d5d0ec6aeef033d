// Streams that run their work as late as CUDA allows, so that a missing wait gives a wrong result.
// None waits for the legacy stream, as if all were made with CU_STREAM_NON_BLOCKING.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "fault.hpp"

struct CUgraph_st {
  std::vector<std::function<void()>> work;
};

struct CUstream_st {
  CUctx_st* context;
  unsigned long long id;
  std::deque<std::function<void()>> pending = {};
  std::uint64_t submitted = 0;
  std::optional<CUgraph_st> capture = std::nullopt;

  void submit(std::function<void()> work);
  /// Runs the first `count` pieces of work that it was ever given, and no more.
  void run_until(std::uint64_t count);
};

struct CUevent_st {
  CUstream_st* stream = nullptr;
  std::uint64_t count = 0;
};

struct CUctx_st {
  explicit CUctx_st(int device);

  CUstream_st& add_stream();
  CUstream_st& legacy() { return streams.front(); }
  /// Runs all the work, a piece from each stream in turn.
  void finish();

  int ordinal;
  std::list<CUstream_st> streams;
  /// A kernel's, until a wait reports it. A real context would be lost for good, but then no
  /// failure could be shrunk.
  std::optional<emulator::Fault> fault;
};
