#include "opencl/opencl_driver.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/text.hpp"
#include "device/device_backend.hpp"
#include "flipfold/opencl.hpp"
#include "kernel_text.hpp"
#include "opencl/exit.hpp"

namespace flipfold::detail::opencl {
namespace {

struct OpenClBuffer final : Buffer {
  ~OpenClBuffer() override {
    if (!runtime_is_usable()) owned() = nullptr;
  }

  cl::Buffer owned;
};

cl::Buffer buffer_at(std::uintptr_t memory) {
  return cl::Buffer(reinterpret_cast<cl_mem>(memory), true);  // NOLINT(performance-no-int-to-ptr)
}

class OpenClKernel final : public device::Kernel {
 public:
  OpenClKernel(const cl::Program& program, const cl::Device& device)
      : program_(program),
        kernel_(program, "run"),
        max_block_size_(
            static_cast<int>(kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device))) {}

  ~OpenClKernel() override {
    if (runtime_is_usable()) return;
    program_() = nullptr;
    kernel_() = nullptr;
  }

  int max_block_size() const override { return max_block_size_; }

  std::string binary() const override {
    cl::Program program = program_;
    cl::Program::Binaries binaries;
    translated([&] {  // PoCL makes its machine code only now.
      run_compiler(program, [&] { binaries = program.getInfo<CL_PROGRAM_BINARIES>(); });
    });
    // There is an entry for each device of the context, and it was built for one.
    for (const auto& binary : binaries) {
      if (!binary.empty()) return {binary.begin(), binary.end()};
    }
    return "";
  }

  cl::Kernel& handle() { return kernel_; }

 private:
  cl::Program program_;
  cl::Kernel kernel_;
  int max_block_size_;
};

class OpenClDriver final : public device::Driver {
 public:
  OpenClDriver(const cl::CommandQueue& queue, device::Traits traits)
      : device_(queue.getInfo<CL_QUEUE_DEVICE>()),
        context_(queue.getInfo<CL_QUEUE_CONTEXT>()),
        queue_(queue),
        traits_(std::move(traits)) {
    if ((device_.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) !=
        0) {
      options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    // Otherwise PoCL 3.1 allocates at a buffer's first use, and aborts if there is no room then.
    if (!traits_.is_gpu()) buffer_flags_ |= CL_MEM_ALLOC_HOST_PTR;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the library never changes the environment
    if (const char* const more = std::getenv("FLIPFOLD_OPENCL_OPTIONS"))
      options_ += concat(" ", more);
  }

  const device::Traits& traits() const override { return traits_; }
  std::string_view prelude() const override { return kernel_text::prelude_opencl_cl; }
  std::string_view options() const override { return options_; }

  std::unique_ptr<device::Kernel> compile(const std::string& source) override {
    return translated([&] {
      cl::Program program(context_, source);
      try {
        return build(program);
      } catch (const cl::BuildError& error) {
        if (error.err() == CL_OUT_OF_HOST_MEMORY || error.err() == CL_DEVICE_NOT_AVAILABLE) throw;
        throw DeviceError(concat("a kernel did not compile on ", traits_.info.name, ":\n",
                                 program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_)));
      }
    });
  }

  std::unique_ptr<device::Kernel> load(const std::string& binary) override {
    try {
      require_runtime();
      cl::Program program(context_, {device_},
                          cl::Program::Binaries{{binary.begin(), binary.end()}});
      return build(program);
    } catch (const cl::Error&) {
      return nullptr;
    }
  }

  std::unique_ptr<Buffer> allocate(std::int64_t bytes) override {
    auto buffer = std::make_unique<OpenClBuffer>();
    buffer->size = bytes;
    const auto length =
        static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1));  // 0 is an error.
    translated([&] { buffer->owned = cl::Buffer(context_, buffer_flags_, length); });
    buffer->memory = reinterpret_cast<std::uintptr_t>(buffer->owned());
    return buffer;
  }

  void write(Address destination, const void* source, std::int64_t bytes) override {
    translated([&] {
      keep_order(queue_);
      queue_.enqueueWriteBuffer(buffer_at(destination.memory), CL_TRUE,
                                static_cast<std::size_t>(destination.offset),
                                static_cast<std::size_t>(bytes), source);
      queue_.finish();  // The copy may be only staged, and a caller's queue would not wait for it.
    });
  }

  void read(void* destination, Address source, std::int64_t bytes) override {
    translated([&] {
      keep_order(queue_);
      queue_.enqueueReadBuffer(buffer_at(source.memory), CL_TRUE,
                               static_cast<std::size_t>(source.offset),
                               static_cast<std::size_t>(bytes), destination);
    });
  }

  void synchronize() override {
    translated([&] { queue_.finish(); });
  }

  // A released queue keeps its address until its work is done.
  std::uint64_t identify(const Queue& queue) override {
    return reinterpret_cast<std::uintptr_t>(handle_of(queue));
  }

  void begin(const Queue& queue) override {
    if (queue.kind == Queue::Kind::own) return;
    if (queue.handle == nullptr) refuse("queue is null");
    translated([&] {
      const cl::CommandQueue target(handle_of(queue), true);
      if (target.getInfo<CL_QUEUE_CONTEXT>()() != context_() ||
          target.getInfo<CL_QUEUE_DEVICE>()() != device_()) {
        refuse(
            "queue is of another context or device than the arrays; see flipfold::opencl::device");
      }
      if (queue.wait_count == 0) return;
      // The bindings want a vector, which would allocate.
      const cl_int status =
          clEnqueueBarrierWithWaitList(target(), static_cast<cl_uint>(queue.wait_count),
                                       static_cast<const cl_event*>(queue.wait_list), nullptr);
      if (status != CL_SUCCESS) throw cl::Error(status, "clEnqueueBarrierWithWaitList");
    });
  }

  void launch(device::Kernel& kernel, const device::Dispatch& dispatch,
              const Queue& queue) override {
    const std::span<const std::byte> arguments = dispatch.arguments;
    translated([&] {
      cl::Kernel& handle = static_cast<OpenClKernel&>(kernel).handle();
      handle.setArg(0, buffer_at(dispatch.output));
      handle.setArg(1, buffer_at(dispatch.input));
      cl::Buffer spilled;
      if (dispatch.arguments_in_memory) {
        spilled = cl::Buffer(context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, arguments.size(),
                             const_cast<std::byte*>(arguments.data()));
        handle.setArg(2, spilled);
      } else {
        handle.setArg(2, arguments.size(), arguments.data());
      }
      cl_uint next = 3;
      if (dispatch.second) handle.setArg(next++, buffer_at(*dispatch.second));
      for (const std::uintptr_t other : dispatch.others) handle.setArg(next++, buffer_at(other));
      const auto threads = static_cast<std::size_t>(dispatch.block);
      const auto [y, z] = dispatch.block_y_z;
      const cl::CommandQueue target(handle_of(queue), true);
      keep_order(target);
      target.enqueueNDRangeKernel(
          handle, cl::NullRange,
          cl::NDRange(static_cast<std::size_t>(dispatch.grid) * threads, y, z),
          cl::NDRange(threads, y, z));
    });
  }

  void end(const Queue& queue) override {
    translated([&] {
      const cl::CommandQueue target(handle_of(queue), true);
      if (queue.done != nullptr) {
        cl::Event done;
        target.enqueueMarkerWithWaitList(nullptr, &done);
        *static_cast<cl_event*>(queue.done) = std::exchange(done(), nullptr);
      }
      target.flush();
    });
  }

  void follow(const Queue& queue) override {
    translated([&] {
      const cl::CommandQueue other(handle_of(queue), true);
      std::vector<cl::Event> reached(1);
      other.enqueueMarkerWithWaitList(nullptr, reached.data());
      other.flush();
      queue_.enqueueBarrierWithWaitList(&reached);
    });
  }

  Address borrow(Backend& backend, cl_mem handle, bool writable) const {
    if (handle == nullptr) refuse("buffer is null");
    const cl::Buffer buffer(handle, true);
    if (buffer.getInfo<CL_MEM_TYPE>() != CL_MEM_OBJECT_BUFFER)
      refuse("buffer is an image or a pipe");
    if (buffer.getInfo<CL_MEM_CONTEXT>()() != context_()) {
      refuse("buffer is of another context than the device; see flipfold::opencl::device");
    }
    if (writable && (buffer.getInfo<CL_MEM_FLAGS>() & CL_MEM_READ_ONLY) != 0) {
      refuse("buffer is CL_MEM_READ_ONLY, so its view must have const elements");
    }
    // A runtime on the CPU works on the host's memory where it lies.
    if (reinterpret_cast<std::uintptr_t>(buffer.getInfo<CL_MEM_HOST_PTR>()) % 16 != 0) {
      refuse(
          "buffer is misaligned: with CL_MEM_USE_HOST_PTR it must start at a multiple of 16 "
          "bytes; a view can start further in");
    }
    return {.backend = &backend,
            .memory = reinterpret_cast<std::uintptr_t>(handle),
            .end = static_cast<std::int64_t>(buffer.getInfo<CL_MEM_SIZE>())};
  }

  bool is_write_only(const Address& address) const override {
    return address.memory != 0 && translated([&] {
             return (buffer_at(address.memory).getInfo<CL_MEM_FLAGS>() & CL_MEM_WRITE_ONLY) != 0;
           });
  }

 private:
  cl_command_queue handle_of(const Queue& queue) const {
    return queue.kind == Queue::Kind::own ? queue_() : static_cast<cl_command_queue>(queue.handle);
  }

  /// Makes the next command wait for those before it, on a queue that would not.
  static void keep_order(const cl::CommandQueue& queue) {
    if ((queue.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
      queue.enqueueBarrierWithWaitList();
    }
  }

  std::unique_ptr<device::Kernel> build(cl::Program& program) const {
    run_compiler(program, [&] { program.build(device_, options_.c_str()); });
    return std::make_unique<OpenClKernel>(program, device_);
  }

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  FinishedAtExit finished_at_exit_{queue_};
  device::Traits traits_;
  cl_mem_flags buffer_flags_ = CL_MEM_READ_WRITE;
  /// Some runtimes print a compiler's warnings on the caller's standard error.
  std::string options_ = "-cl-std=CL1.2 -w";
};

}  // namespace

std::shared_ptr<device::Driver> make_driver(const cl::CommandQueue& queue,
                                            const device::Traits& traits) {
  return std::make_shared<OpenClDriver>(queue, traits);
}

Address borrow(Backend& backend, cl_mem buffer, bool writable) {
  const auto& driver = dynamic_cast<OpenClDriver&>(device::driver_of(backend, Queue::Kind::opencl));
  return translated([&] { return driver.borrow(backend, buffer, writable); });
}

}  // namespace flipfold::detail::opencl
