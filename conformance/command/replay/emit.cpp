#include "command/replay/emit.hpp"

#include <fmt/format.h>

#include <cmath>

#include "command/replay/save.hpp"
#include "core/text.hpp"
#include "device/device_backend.hpp"
#include "files/output_file.hpp"
#include "judge/reference.hpp"
#include "reproducer_text.hpp"
#include "targets/device_target.hpp"

namespace flipfold::conformance {
namespace {

namespace device = detail::device;
namespace fs = std::filesystem;

void write_bytes(const fs::path& path, const std::byte* bytes, std::size_t size) {
  write_file(path, {{reinterpret_cast<const char*>(bytes), size}});
}

/// Does nothing that it is asked, and writes it down. A buffer's handle is its number, plus 1.
class Recorder final : public device::Driver {
 public:
  Recorder(const device::Driver& real, fs::path folder) : real_(real), folder_(std::move(folder)) {}

  const device::Traits& traits() const override { return real_.traits(); }
  std::string_view prelude() const override { return real_.prelude(); }

  std::unique_ptr<device::Kernel> compile(const std::string& source) override {
    return std::make_unique<Text>(source);
  }

  std::unique_ptr<detail::Buffer> allocate(std::int64_t bytes) override {
    sizes.push_back(bytes);
    auto buffer = std::make_unique<detail::Buffer>();
    buffer->size = bytes;
    buffer->memory = sizes.size();
    return buffer;
  }

  void launch(device::Kernel& kernel, const device::Dispatch& dispatch,
              const Queue& /*queue*/) override {
    write_file(folder_ / fmt::format("kernel{}.cl", launches.size()), {kernel.binary()});
    write_bytes(folder_ / fmt::format("arguments{}.bin", launches.size()),
                dispatch.arguments.data(), dispatch.arguments.size());
    std::vector<std::uintptr_t> more;
    if (dispatch.second) more.push_back(*dispatch.second - 1);
    for (const std::uintptr_t other : dispatch.others) more.push_back(other - 1);
    launches.push_back(fmt::format("{{{}, {{{}, {}}}, {}, {}, {:d}, {}, {{{}}}}}, ", dispatch.grid,
                                   dispatch.block, fmt::join(dispatch.block_y_z, ", "),
                                   dispatch.output - 1, dispatch.input - 1,
                                   dispatch.arguments_in_memory, more.size(),
                                   more.empty() ? "0" : fmt::format("{}", fmt::join(more, ", "))));
  }

  std::unique_ptr<device::Kernel> load(const std::string& /*binary*/) override { return nullptr; }
  void write(detail::Address /*to*/, const void* /*from*/, std::int64_t /*bytes*/) override {}
  void read(void* /*to*/, detail::Address /*from*/, std::int64_t /*bytes*/) override {}
  void synchronize() override {}
  std::uint64_t identify(const Queue& /*queue*/) override { return 0; }
  void follow(const Queue& /*queue*/) override {}

  std::vector<std::int64_t> sizes;
  std::vector<std::string> launches;

 private:
  struct Text final : device::Kernel {
    explicit Text(std::string given) : source(std::move(given)) {}
    int max_block_size() const override { return INT32_MAX; }
    std::string binary() const override { return source; }
    std::string source;
  };

  const device::Driver& real_;
  fs::path folder_;
};

/// "BYTE LEAST GREATEST" for each float that need not have the reference's very bits.
std::string bounds_of(const Expectation& expected) {
  const Place& out = expected.memory.destination;
  const int parts = is_complex(out.element.dtype) ? 2 : 1;
  std::string text;
  if (expected.outputs.empty()) return text;
  out.for_each([&](std::int64_t position, std::int64_t byte) {
    for (int part = 0; part < parts; ++part) {
      const Allowed& allowed = expected.outputs[position * parts + part];
      if (allowed.tolerance == 0 && !std::isnan(allowed.value)) continue;
      const auto range =
          allowed_range(allowed, out.element).value_or(std::array{HUGE_VAL, -HUGE_VAL});
      text += fmt::format("{} {:.17g} {:.17g}\n", byte + part * out.element.size / parts, range[0],
                          range[1]);
    }
  });
  return text;
}

}  // namespace

void emit_reproducer(const fs::path& folder, const std::string& id, const Case& given,
                     const std::string& build_options) {
  if (!id.starts_with("opencl"))
    detail::refuse("--emit needs one --target, an OpenCL device, but that is ", id);
  const Device real = Device::open(id);
  if (const auto invalid = invalid_arguments(given, real.info().max_block_size); !invalid.empty()) {
    detail::refuse("--emit needs a valid call, but this one's ", invalid.front(), " is invalid");
  }
  Case c = given;
  if (c.form == Form::allocating) c.form = Form::into;
  const Memory before = make_memory(c);
  make_folder(folder);

  const device::Driver& driver = device::driver_of(real.backend(), Queue::Kind::opencl);
  const auto recorder = std::make_shared<Recorder>(driver, folder);
  const Device recording(
      std::make_shared<device::DeviceBackend>(recorder, driver.traits(), device::DiskCache("")));
  std::array buffers{recording.allocate<std::byte>({before.buffers[0].size()}),
                     recording.allocate<std::byte>({before.buffers[1].size()})};
  BoundCase(c, before, [&](const Place& place) {
    return view_of(buffers[place.buffer], place);
  }).call();

  const Expectation expected = expect_with_reference(c, before);
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    write_bytes(folder / fmt::format("before{}.bin", i), before.buffers[i].data(),
                before.buffers[i].size());
    write_bytes(folder / fmt::format("expected{}.bin", i), expected.memory.buffers[i].data(),
                before.buffers[i].size());
  }
  write_file(folder / "bounds.txt", {bounds_of(expected)});
  write_file(folder / "options.txt",
             {driver.options(), build_options.empty() ? "" : " ", build_options, "\n"});

  const DType result = before.destination.element.dtype;
  const std::string facts = fmt::format(
      "/* {}\n   on {} ({}) */\n#define DEVICE_NUMBER {}\n#define BUFFER_SIZES {}\n#define "
      "LAUNCHES {}\n#define RESULT_BUFFER {}\n"
      "#define FLOAT_BYTES {}\n#define IS_BF16 {:d}\n\n",
      to_string(given), real.info().name, real.info().driver, real.info().id.substr(7),
      fmt::join(recorder->sizes, ", "), fmt::join(recorder->launches, ""),
      before.destination.buffer, before.destination.element.size / (is_complex(result) ? 2 : 1),
      result == DType::bf16);
  write_file(folder / "reproduce.c", {facts, reproducer_text::reproduce_c});
}

}  // namespace flipfold::conformance
