#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cpu/reverse/move_kernels.hpp"
#include "cpu/runtime/host_memory.hpp"

namespace flipfold::detail::cpu {

/// Turns consecutive writes of any size into streaming stores of whole cache lines, which spare
/// the memory system from reading each line before it is overwritten. The partial lines at the two
/// ends of a stretch are written in the ordinary way.
class LineWriter {
 public:
  static constexpr std::int64_t max_bytes = 2048;
  /// Smaller writes gather until there is this much.
  static constexpr std::int64_t batch_bytes = 512;

  explicit LineWriter(const MoveKernels& kernels) : stream_lines_(kernels.stream_lines) {}
  LineWriter(const LineWriter&) = delete;
  LineWriter& operator=(const LineWriter&) = delete;
  ~LineWriter() { flush(); }

  /// Where to put up to `max_bytes` that are bound for `to`.
  std::byte* reserve(std::byte* to) {
    if (to != next_) {
      flush();
      next_ = to;
      begin_ = end_ = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(to) % cache_line);
    }
    return stage_.data() + end_;
  }

  void commit(std::int64_t bytes) {
    next_ += bytes;
    end_ += bytes;
    if (end_ >= batch_bytes) stream();
  }

 private:
  void stream() {
    const std::int64_t whole = end_ & -cache_line;
    if (whole == 0) return;
    if (begin_ != 0) {
      write_up_to(cache_line);
      begin_ = cache_line;
    }
    stream_lines_(next_ - (end_ - begin_), stage_.data() + begin_, whole - begin_);
    begin_ = 0;
    end_ -= whole;
    if (end_ != 0) std::memcpy(stage_.data(), stage_.data() + whole, cache_line);
  }

  void write_up_to(std::int64_t stop) {
    std::memcpy(next_ - (end_ - begin_), stage_.data() + begin_,
                static_cast<std::size_t>(stop - begin_));
  }

  void flush() {
    stream();
    if (end_ > begin_) write_up_to(end_);
  }

  decltype(MoveKernels::stream_lines) stream_lines_;
  /// The stage's bytes [begin_, end_) are unwritten, and end at `next_`. The stage starts a line.
  std::byte* next_ = nullptr;
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
  alignas(cache_line) std::array<std::byte, batch_bytes + max_bytes + cache_line> stage_;
};

}  // namespace flipfold::detail::cpu
