// Checks every load and store of a running kernel. The checks do not depend on the order in which
// threads happen to run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "memory.hpp"
#include "module.hpp"

namespace emulator {

/// While one lives, the instrumented kernel's accesses come to it.
class AccessChecks {
 public:
  /// A kernel may use the `exempt` bytes freely: its stacks, its parameters and its constants.
  AccessChecks(const Kernel& kernel, int ordinal, std::vector<std::span<const std::byte>> exempt);
  AccessChecks(const AccessChecks&) = delete;
  AccessChecks& operator=(const AccessChecks&) = delete;
  ~AccessChecks();

  void start_block() { block_start_ = ++epoch_; }
  void pass_barrier() { ++epoch_; }

  /// Throws Fault.
  void check(std::uintptr_t address, std::size_t bytes, std::size_t alignment, bool is_write);

 private:
  /// The last use of a byte of shared memory. An epoch is the time between two barriers.
  struct Use {
    static constexpr unsigned several = ~0U;
    std::uint64_t epoch = 0;
    unsigned thread = 0;
  };
  struct History {
    Use write;
    Use read;
  };

  void check_shared(History& byte, bool is_write) const;

  int ordinal_;
  std::vector<std::span<const std::byte>> exempt_;
  Allocation shared_;
  std::vector<History> histories_;
  std::uint64_t epoch_ = 0;
  std::uint64_t block_start_ = 0;
  Allocation last_global_;
};

}  // namespace emulator
