// The emulator's errors, devices and contexts. There are two devices, so that a caller can have the
// wrong context current.
#include <array>
#include <cstdio>
#include <map>
#include <mutex>

#include "api.hpp"
#include "grid.hpp"

namespace emulator {
namespace {

struct State {
  std::mutex mutex;
  bool initialised = false;
  std::array<CUctx_st, 2> contexts{CUctx_st(0), CUctx_st(1)};
};

State& state() {
  static auto* const instance = new State;
  return *instance;
}

// Plain data, which is still there when a thread's last destructors call the driver.
thread_local std::array<CUctx_st*, 16> context_stack;
thread_local std::size_t depth = 0;
thread_local std::array<char, 256> last_cause;

CUctx_st& primary_context(CUdevice device) {
  require(device == 0 || device == 1, CUDA_ERROR_INVALID_DEVICE, "no such device");
  return state().contexts.at(device);
}

}  // namespace

CUresult guarded(void (*run)(const void* body), const void* body) {
  const std::scoped_lock lock(state().mutex);
  CUresult result = CUDA_SUCCESS;
  emulator_ledger()->in_call = true;
  try {
    require(state().initialised, CUDA_ERROR_NOT_INITIALIZED, "cuInit has not been called");
    const auto loss = static_cast<CUresult>(emulator_ledger()->loss);
    require(loss == CUDA_SUCCESS, loss, "a test has lost the device");
    run(body);
  } catch (const Fault& fault) {
    std::snprintf(last_cause.data(), last_cause.size(), "%s", fault.cause.c_str());
    result = fault.code;
  }
  emulator_ledger()->in_call = false;
  return result;
}

CUctx_st& current_context() {
  require(depth > 0, CUDA_ERROR_INVALID_CONTEXT, "no context is current");
  return *context_stack[depth - 1];
}

}  // namespace emulator

using emulator::guarded;
using emulator::require;

emulator::Ledger* emulator_ledger() {
  static emulator::Ledger ledger;
  return &ledger;
}

CUresult cuInit(unsigned flags) {
  const std::scoped_lock lock(emulator::state().mutex);
  emulator::state().initialised = flags == 0;
  return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int* version) {
  *version = 12000;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  switch (error) {
    case CUDA_ERROR_INVALID_VALUE: *name = "CUDA_ERROR_INVALID_VALUE"; break;
    case CUDA_ERROR_MISALIGNED_ADDRESS: *name = "CUDA_ERROR_MISALIGNED_ADDRESS"; break;
    case CUDA_ERROR_ILLEGAL_ADDRESS: *name = "CUDA_ERROR_ILLEGAL_ADDRESS"; break;
    default: *name = "an emulated error";
  }
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** text) {
  *text = emulator::last_cause.data();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return guarded([&] { *count = static_cast<int>(emulator::state().contexts.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return guarded([&] { *device = emulator::primary_context(ordinal).ordinal; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  return guarded([&] { std::snprintf(name, length, "emulated on the CPU, for tests"); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  return guarded([&] {
    // One unit, so that small arrays fill the grid and groups take several shares.
    const std::map<CUdevice_attribute, int> values{
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, emulator::max_block_threads},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0}};
    require(values.contains(attribute), CUDA_ERROR_NOT_SUPPORTED, "no such attribute here");
    *value = values.at(attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return guarded([&] { *context = &emulator::primary_context(device); });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return guarded([&] { *context = emulator::depth == 0 ? nullptr : &emulator::current_context(); });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return guarded([&] {
    require(context != nullptr && emulator::depth < emulator::context_stack.size(),
            CUDA_ERROR_INVALID_VALUE, "the context is null, or too many are pushed");
    emulator::context_stack[emulator::depth++] = context;
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return guarded([&] {
    *context = &emulator::current_context();
    --emulator::depth;
  });
}
