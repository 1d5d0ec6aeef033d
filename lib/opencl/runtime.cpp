#include "opencl/runtime.hpp"

#include <sys/mman.h>

#include <atomic>
#include <mutex>

#include "core/text.hpp"
#include "device/fork_check.hpp"

namespace flipfold::detail::opencl {
namespace {

/// About twice what PoCL takes for the first kernel of a process.
constexpr std::size_t compiler_bytes = std::size_t{256} << 20;

struct Runtime {
  device::ForkCheck fork_check;
  std::atomic<bool> holds_its_locks = false;
  /// One compile at a time, so that no thread is waiting inside the runtime if one fails.
  std::mutex compiling;
};

Runtime& runtime() {
  static auto* const instance = new Runtime;  // Never destroyed: a global Array outlives it.
  return *instance;
}

void require_room_to_compile() {
  void* const room =
      mmap(nullptr, compiler_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) {
    throw OutOfMemory(concat("the host has no room to compile a kernel, which needs ",
                             compiler_bytes >> 20, " MiB"));
  }
  munmap(room, compiler_bytes);
}

}  // namespace

bool runtime_is_usable() { return !runtime().fork_check.is_forked() && !runtime().holds_its_locks; }

void require_runtime() {
  runtime().fork_check.require_not_forked("OpenCL");
  if (runtime().holds_its_locks)
    throw DeviceLost("the device is lost: its compiler ran out of memory earlier");
}

void throw_translated(const cl::Error& error) {
  const std::string what = concat(error.what(), " failed with OpenCL error ", error.err());
  if (error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.err() == CL_OUT_OF_HOST_MEMORY ||
      error.err() == CL_INVALID_BUFFER_SIZE) {
    throw OutOfMemory("the device has no room for a buffer: " + what);
  }
  if (error.err() == CL_DEVICE_NOT_AVAILABLE) throw DeviceLost("the device is lost: " + what);
  throw DeviceError(what);
}

void run_compiler(cl::Program& program, const std::function<void()>& call) {
  const std::scoped_lock lock(runtime().compiling);
  require_runtime();
  require_room_to_compile();
  try {
    call();
  } catch (const std::bad_alloc&) {
    // LLVM threw this through the runtime's C, which unlocks nothing on the way.
    runtime().holds_its_locks = true;
    program() = nullptr;
    throw OutOfMemory("the host ran out of memory inside the OpenCL compiler");
  }
}

}  // namespace flipfold::detail::opencl
