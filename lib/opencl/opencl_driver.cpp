#include "opencl/opencl_driver.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::opencl {
namespace {

struct OpenClBuffer final : Buffer {
  cl::Buffer memory;
};

const cl::Buffer& memory_of(const Buffer& buffer) {
  return static_cast<const OpenClBuffer&>(buffer).memory;
}

class OpenClKernel final : public device::Kernel {
 public:
  OpenClKernel(const cl::Program& program, const cl::Device& device)
      : program_(program),
        kernel_(program, "run"),
        max_block_size_(
            static_cast<int>(kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device))) {}

  int max_block_size() const override { return max_block_size_; }

  std::string binary() const override {
    const auto binaries = translated([&] { return program_.getInfo<CL_PROGRAM_BINARIES>(); });
    return binaries.empty() ? "" : std::string(binaries[0].begin(), binaries[0].end());
  }

  cl::Kernel& handle() { return kernel_; }

 private:
  cl::Program program_;
  cl::Kernel kernel_;
  int max_block_size_;
};

class OpenClDriver final : public device::Driver {
 public:
  OpenClDriver(const cl::Device& device, device::Traits traits)
      : device_(device), context_(device), queue_(context_, device), traits_(std::move(traits)) {
    if ((device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
      options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
  }

  const device::Traits& traits() const override { return traits_; }
  std::string_view prelude() const override { return kernel_text::prelude_opencl_cl; }

  std::unique_ptr<device::Kernel> compile(const std::string& source) override {
    return translated([&] {
      const cl::Program program(context_, source);
      try {
        return build(program);
      } catch (const cl::BuildError&) {
        throw DeviceError(concat("a kernel did not compile on ", traits_.info.name, ":\n",
                                 program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_)));
      }
    });
  }

  std::unique_ptr<device::Kernel> load(const std::string& binary) override {
    try {
      return build(
          cl::Program(context_, {device_}, cl::Program::Binaries{{binary.begin(), binary.end()}}));
    } catch (const cl::Error&) {
      return nullptr;
    }
  }

  std::unique_ptr<Buffer> allocate(std::int64_t bytes) override {
    auto buffer = std::make_unique<OpenClBuffer>();
    buffer->size = bytes;
    const auto length =
        static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1));  // 0 is an error.
    translated([&] { buffer->memory = cl::Buffer(context_, CL_MEM_READ_WRITE, length); });
    return buffer;
  }

  void write(Address destination, const void* source, std::int64_t bytes) override {
    translated([&] {
      queue_.enqueueWriteBuffer(memory_of(*destination.buffer), CL_TRUE,
                                static_cast<std::size_t>(destination.offset),
                                static_cast<std::size_t>(bytes), source);
    });
  }

  void read(void* destination, Address source, std::int64_t bytes) override {
    translated([&] {
      queue_.enqueueReadBuffer(memory_of(*source.buffer), CL_TRUE,
                               static_cast<std::size_t>(source.offset),
                               static_cast<std::size_t>(bytes), destination);
    });
  }

  void launch(device::Kernel& kernel, const device::Dispatch& dispatch) override {
    const std::span<const std::byte> arguments = dispatch.arguments;
    translated([&] {
      cl::Kernel& handle = static_cast<OpenClKernel&>(kernel).handle();
      handle.setArg(0, memory_of(dispatch.output));
      handle.setArg(1, memory_of(dispatch.input));
      cl::Buffer spilled;
      if (dispatch.arguments_in_memory) {
        spilled = cl::Buffer(context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, arguments.size(),
                             const_cast<std::byte*>(arguments.data()));
        handle.setArg(2, spilled);
      } else {
        handle.setArg(2, arguments.size(), arguments.data());
      }
      const auto threads = static_cast<std::size_t>(dispatch.block);
      queue_.enqueueNDRangeKernel(handle, cl::NullRange,
                                  static_cast<std::size_t>(dispatch.groups) * threads, threads);
      queue_.flush();
    });
  }

  void synchronize() override {
    translated([&] { queue_.finish(); });
  }

 private:
  std::unique_ptr<device::Kernel> build(const cl::Program& program) const {
    program.build(device_, options_.c_str());
    return std::make_unique<OpenClKernel>(program, device_);
  }

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  device::Traits traits_;
  /// Some runtimes print a compiler's warnings on the caller's standard error.
  std::string options_ = "-cl-std=CL1.2 -w";
};

}  // namespace

std::shared_ptr<device::Driver> make_driver(const cl::Device& device,
                                            const device::Traits& traits) {
  return translated([&] { return std::make_shared<OpenClDriver>(device, traits); });
}

}  // namespace flipfold::detail::opencl
