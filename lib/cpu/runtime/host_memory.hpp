#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/backend.hpp"

namespace flipfold::detail::cpu {

inline constexpr std::int64_t cache_line = 64;

/// Aligned to a cache line, and on huge pages where it is large and the system has them.
class HostBuffer final : public Buffer {
 public:
  explicit HostBuffer(std::int64_t bytes);
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer() override;

 private:
  /// Holds up to a line, such as one result. An aligned allocation takes as long as a small call.
  std::array<std::byte, 2 * cache_line> small_;
};

/// A call's working memory. It goes back to the calling thread afterwards, so a warm call does not
/// allocate; a call that starts on the same thread meanwhile, as a work-stealing pool may arrange,
/// gets memory of its own.
class Scratch {
 public:
  explicit Scratch(std::int64_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::byte* data() const { return buffer_->host; }

 private:
  std::unique_ptr<HostBuffer> buffer_;
};

/// A bump allocator over scratch.
class Arena {
 public:
  explicit Arena(std::byte* start) : next_(start) {}

  /// Room for `count` values of up to 8 bytes, and for a whole vector to start at the last one.
  static constexpr std::int64_t piece_bytes(std::int64_t count) {
    return (ceil_div(8 * count, cache_line) + 1) * cache_line;
  }

  std::byte* take(std::int64_t count, std::int64_t pieces = 1) {
    std::byte* const piece = next_;
    next_ += pieces * piece_bytes(count);
    return piece;
  }

 private:
  std::byte* next_;
};

}  // namespace flipfold::detail::cpu
