// The scratch that launches pass their results through.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "device/driver.hpp"
#include "device/launch.hpp"

namespace flipfold::detail::device {

/// Only one queue's launches may use it, for they are what runs in order.
class Workspace {
 public:
  static bool is_needed_by(std::span<const Launch> launches);

  /// Grows to fit, and never shrinks. It is ready for what `queue` is given next.
  void reserve(std::span<const Launch> launches, Driver& driver, const Queue& queue);

  /// As in Address::memory.
  std::uintptr_t memory(BufferRole store, const Operands& operands) const;

 private:
  std::array<std::unique_ptr<Buffer>, 4> buffers_;
};

/// A workspace for each queue. Nothing says when a queue ends, so the longest unused is dropped.
class Workspaces {
 public:
  /// Above the pools of streams that frameworks keep.
  static constexpr std::size_t capacity = 128;

  Workspace& of_queue(std::uint64_t identity);
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    std::uint64_t identity;
    Workspace workspace;
  };

  std::vector<Entry> entries_;  ///< The last used is last.
};

}  // namespace flipfold::detail::device
