#include "access_checks.hpp"

#include <cstring>
#include <utility>

#include "fault.hpp"

namespace emulator {
namespace {

AccessChecks* active = nullptr;  // The API's lock lets one kernel run at a time.

void report(const void* address, std::size_t bytes, std::size_t alignment, bool is_write) {
  active->check(reinterpret_cast<std::uintptr_t>(address), bytes, alignment, is_write);
}

}  // namespace

AccessChecks::AccessChecks(const Kernel& kernel, int ordinal,
                           std::vector<std::span<const std::byte>> exempt)
    : ordinal_(ordinal),
      exempt_(std::move(exempt)),
      shared_{reinterpret_cast<std::uintptr_t>(kernel.shared_begin),
              static_cast<std::size_t>(kernel.shared_end - kernel.shared_begin)},
      histories_(shared_.size) {
  active = this;
}

AccessChecks::~AccessChecks() { active = nullptr; }

void AccessChecks::check(std::uintptr_t address, std::size_t bytes, std::size_t alignment,
                         bool is_write) {
  const char* const access = is_write ? "store" : "load";
  if (shared_.holds(address, bytes)) {
    for (std::size_t i = 0; i < bytes; ++i)
      check_shared(histories_[address - shared_.start + i], is_write);
  } else if (!last_global_.holds(address, bytes)) {
    for (const std::span<const std::byte> range : exempt_) {
      if (address - reinterpret_cast<std::uintptr_t>(range.data()) < range.size()) return;
    }
    last_global_ = allocation_at(address);
    require(last_global_.holds(address, bytes) && last_global_.ordinal == ordinal_,
            CUDA_ERROR_ILLEGAL_ADDRESS, "a ", access, " of ", bytes,
            " bytes is outside the device's allocations");
  }
  require(address % alignment == 0, CUDA_ERROR_MISALIGNED_ADDRESS, "a ", access, " of ", bytes,
          " bytes is ", address % alignment, " past a multiple of that");
}

void AccessChecks::check_shared(History& byte, bool is_write) const {
  const unsigned thread = thread_rank();
  const auto by_another = [&](const Use& use) {
    return use.epoch == epoch_ && use.thread != thread;
  };
  require(!by_another(byte.write) && !(is_write && by_another(byte.read)), CUDA_ERROR_LAUNCH_FAILED,
          "thread ", thread, " races with another on shared memory, with no barrier between them");
  require(is_write || byte.write.epoch >= block_start_, CUDA_ERROR_LAUNCH_FAILED, "thread ", thread,
          " reads shared memory that no barrier shows to be written");
  if (is_write) {
    byte.write = {epoch_, thread};
  } else {
    byte.read = {epoch_, by_another(byte.read) ? Use::several : thread};
  }
}

}  // namespace emulator

// What -fsanitize=thread makes a kernel call. A GPU's access is aligned to its own size; a range is
// a struct, whose members a GPU would move one by one.
extern "C" {

#define EMULATOR_ACCESSES(bytes)                                                         \
  void __tsan_read##bytes(void* at) { emulator::report(at, bytes, bytes, false); }       \
  void __tsan_write##bytes(void* at) { emulator::report(at, bytes, bytes, true); }       \
  void __tsan_unaligned_read##bytes(void* at) { emulator::report(at, bytes, 1, false); } \
  void __tsan_unaligned_write##bytes(void* at) { emulator::report(at, bytes, 1, true); }
EMULATOR_ACCESSES(1)
EMULATOR_ACCESSES(2)
EMULATOR_ACCESSES(4)
EMULATOR_ACCESSES(8)
EMULATOR_ACCESSES(16)

void __tsan_read_range(void* at, long bytes) { emulator::report(at, bytes, 1, false); }
void __tsan_write_range(void* at, long bytes) { emulator::report(at, bytes, 1, true); }

void* __tsan_memcpy(void* to, const void* from, std::size_t bytes) {
  emulator::report(from, bytes, 1, false);
  emulator::report(to, bytes, 1, true);
  return std::memcpy(to, from, bytes);
}

void* __tsan_memset(void* to, int value, std::size_t bytes) {
  emulator::report(to, bytes, 1, true);
  return std::memset(to, value, bytes);
}

void __tsan_init() {}
void __tsan_func_entry(void* /*caller*/) {}
void __tsan_func_exit(void* /*unused*/) {}

}  // extern "C"
