#include "cuda/cuda_driver.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/text.hpp"
#include "device/device_backend.hpp"
#include "flipfold/cuda.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::cuda {
namespace {

/// Runs `release` once no stream can still be using what it frees. Only the whole context knows
/// that, and cuMemFree does not promise to wait for it.
void release_when_idle(CUcontext context, const auto& release) noexcept {
  try {
    const DriverApi& api = driver_api();
    const CurrentContext current(api, context);
    api.cuCtxSynchronize.unchecked();
    release(api);
  } catch (const std::exception&) {
    return;  // The driver has shut down and freed everything, or is another process's.
  }
}

struct CudaBuffer final : Buffer {
  explicit CudaBuffer(CUcontext owner) : context(owner) {}
  CudaBuffer(const CudaBuffer&) = delete;
  CudaBuffer& operator=(const CudaBuffer&) = delete;
  ~CudaBuffer() override {
    if (memory == 0) return;
    release_when_idle(context, [&](const DriverApi& api) { api.cuMemFree.unchecked(memory); });
  }

  CUcontext context;
};

struct CudaKernel final : device::Kernel {
  CudaKernel(CUcontext owner, std::string compiled) : context(owner), image(std::move(compiled)) {}
  CudaKernel(const CudaKernel&) = delete;
  CudaKernel& operator=(const CudaKernel&) = delete;
  ~CudaKernel() override {
    if (module == nullptr) return;
    release_when_idle(context, [&](const DriverApi& api) { api.cuModuleUnload.unchecked(module); });
  }

  int max_block_size() const override { return max_threads; }
  std::string binary() const override { return image; }

  CUcontext context;
  std::string image;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  int max_threads = 0;
};

/// The null stream is the legacy one, since the symbols that are loaded are not the `_ptsz` ones.
/// It is the device's own queue, so a program that names no stream gets the order that it would
/// from its own kernels.
CUstream stream_of(const Queue& queue) { return static_cast<CUstream>(queue.handle); }

CUdeviceptr pointer_to(Address address) {
  return address.memory + static_cast<CUdeviceptr>(address.offset);
}

class CudaDriver final : public device::Driver {
 public:
  explicit CudaDriver(Gpu gpu) : gpu_(std::move(gpu)) {
    api_.call(api_.cuDevicePrimaryCtxRetain, &context_, gpu_.device);
  }

  const device::Traits& traits() const override { return gpu_.traits; }
  std::string_view prelude() const override { return kernel_text::prelude_cuda_cl; }

  std::unique_ptr<device::Kernel> compile(const std::string& source) override {
    return load_image(gpu_.nvrtc.compile(source, gpu_.architecture));
  }

  std::unique_ptr<device::Kernel> load(const std::string& binary) override {
    try {
      return load_image(binary);
    } catch (const DeviceError&) {
      return nullptr;
    }
  }

  std::unique_ptr<Buffer> allocate(std::int64_t bytes) override {
    auto buffer = std::make_unique<CudaBuffer>(context_);
    CUdeviceptr memory = 0;
    call(api_.cuMemAlloc, &memory,
         static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1)));  // 0 is an error.
    buffer->memory = memory;
    buffer->size = bytes;
    return buffer;
  }

  void write(Address destination, const void* source, std::int64_t bytes) override {
    call(api_.cuMemcpyHtoD, pointer_to(destination), source, static_cast<std::size_t>(bytes));
    synchronize();  // The copy may be only staged, and a caller's stream would not wait for it.
  }

  void read(void* destination, Address source, std::int64_t bytes) override {
    call(api_.cuMemcpyDtoH, destination, pointer_to(source), static_cast<std::size_t>(bytes));
  }

  void synchronize() override { call(api_.cuStreamSynchronize, nullptr); }

  // A handle would not do: cudaStreamPerThread is one handle for many streams, and a destroyed
  // stream's handle can be given out again while its work still runs.
  std::uint64_t identify(const Queue& queue) override {
    refuse_capture(queue);
    // Not the handle, which can stand for one stream per thread, or be reused while its work runs.
    unsigned long long identity = 0;
    call(api_.cuStreamGetId, stream_of(queue), &identity);
    return identity;
  }

  void refuse_capture(const Queue& queue) override {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    call(api_.cuStreamIsCapturing, stream_of(queue), &capture);
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE) {
      refuse(
          "queue is being captured into a graph, and this call needs memory or a new kernel; "
          "capture a PreparedCall that was made before the capture began");
    }
  }

  void launch(device::Kernel& kernel, const device::Dispatch& dispatch,
              const Queue& queue) override {
    std::array<CUdeviceptr, 3 + device::max_other_buffers> buffers{dispatch.output, dispatch.input};
    std::size_t count = 2;
    if (dispatch.second) buffers[count++] = *dispatch.second;
    for (const std::uintptr_t other : dispatch.others) buffers[count++] = other;
    // The driver reads as many as a kernel has.
    std::array<void*, buffers.size() + 1> parameters{
        buffers.data(), &buffers[1], const_cast<std::byte*>(dispatch.arguments.data())};
    for (std::size_t i = 2; i < buffers.size(); ++i) parameters[i + 1] = &buffers[i];
    const auto [y, z] = dispatch.block_y_z;
    call(api_.cuLaunchKernel, static_cast<CudaKernel&>(kernel).function,
         static_cast<unsigned>(dispatch.grid), 1U, 1U, static_cast<unsigned>(dispatch.block),
         static_cast<unsigned>(y), static_cast<unsigned>(z), 0U, stream_of(queue),
         parameters.data(), nullptr);
  }

  void clear(const Buffer& buffer, std::int64_t bytes, const Queue& queue) override {
    call(api_.cuMemsetD8Async, buffer.memory, std::uint8_t{0}, static_cast<std::size_t>(bytes),
         stream_of(queue));
  }

  void follow(const Queue& queue) override {
    const CurrentContext current(api_, context_);
    CUevent event = nullptr;
    api_.call(api_.cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    const std::unique_ptr<CUevent_st, decltype(&::cuEventDestroy)> owner(
        event, api_.cuEventDestroy.unchecked);
    api_.call(api_.cuEventRecord, event, stream_of(queue));
    api_.call(api_.cuStreamWaitEvent, nullptr, event, CU_EVENT_WAIT_DEFAULT);
  }

  Address borrow(Backend& backend, const void* first) const {
    // The range is all that was reserved. cuMemGetAddressRange gives one mapping of it, and an
    // array can span several.
    std::array attributes{
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    CUdeviceptr as_seen = 0;
    CUdeviceptr start = 0;
    std::size_t size = 0;
    std::array<void*, 6> values{&type, &managed, &ordinal, &as_seen, &start, &size};
    const auto pointer = reinterpret_cast<CUdeviceptr>(first);
    call(api_.cuPointerGetAttributes, static_cast<unsigned>(attributes.size()), attributes.data(),
         values.data(), pointer);

    const std::string& id = gpu_.traits.info.id;
    if (type == CU_MEMORYTYPE_DEVICE && managed == 0 && ordinal != gpu_.ordinal) {
      refuse("data is on cuda:", ordinal, ", but the device is ", id);
    }
    if (type == 0 || as_seen != pointer) {
      refuse("data is ", first, ", which is not memory that ", id, " can address; upload it first");
    }
    const CUdeviceptr memory = start / 16 * 16;
    const auto from_memory = [&](CUdeviceptr to) { return static_cast<std::int64_t>(to - memory); };
    return {nullptr,
            &backend,
            memory,
            from_memory(start),
            from_memory(start + size),
            from_memory(pointer)};
  }

 private:
  void call(const auto& function, auto... arguments) const {
    const CurrentContext current(driver_api(), context_);
    api_.call(function, arguments...);
  }

  std::unique_ptr<device::Kernel> load_image(std::string image) const {
    auto kernel = std::make_unique<CudaKernel>(context_, std::move(image));
    call(api_.cuModuleLoadData, &kernel->module, kernel->image.c_str());
    call(api_.cuModuleGetFunction, &kernel->function, kernel->module, "run");
    call(api_.cuFuncGetAttribute, &kernel->max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
         kernel->function);
    return kernel;
  }

  const DriverApi& api_ = driver_api();
  Gpu gpu_;
  CUcontext context_ = nullptr;
};

}  // namespace

device::Traits gpu_traits(const DeviceInfo& info) {
  // A kernel's parameters may take 4 KiB, which holds the arguments at any rank.
  constexpr std::int64_t argument_bytes = 4096 - 3 * sizeof(CUdeviceptr);
  static_assert(device::Arguments::capacity <= argument_bytes);
  return {.info = info,
          .queue_kind = Queue::Kind::cuda,
          .max_argument_bytes = argument_bytes,
          .groups_see_each_other = true};
}

std::shared_ptr<device::Driver> make_driver(const Gpu& gpu) {
  return std::make_shared<CudaDriver>(gpu);
}

Address borrow(Backend& backend, const void* first, bool is_empty) {
  const auto& driver = dynamic_cast<CudaDriver&>(device::driver_of(backend, Queue::Kind::cuda));
  return is_empty ? Address{.backend = &backend} : driver.borrow(backend, first);
}

void* pointer(const RawView& view) {
  const Backend* const backend = view.address().backend;
  if (backend == nullptr || backend->queue_kind() != Queue::Kind::cuda) {
    refuse("array is on ", backend == nullptr ? "cpu" : backend->info().id,
           ", so it has no CUDA pointer");
  }
  return reinterpret_cast<void*>(pointer_to(view.address()));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace flipfold::detail::cuda
