#include "device/device_backend.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/text.hpp"

namespace flipfold::detail::device {

/// It has scratch of its own, which stays where a captured graph last saw it.
class DeviceBackend::Prepared final : public Job {
 public:
  Prepared(DeviceBackend& backend, const Call& call) : backend_(backend), operands_(call.operands) {
    const std::scoped_lock lock(backend.mutex_);
    backend.make_program(program_, call, call.operands.knobs.block_size == 0);
    workspace_.reserve(program_.launches, *backend.driver_, {});
    // It may run on any queue, so its counter has to be clear before then.
    const auto counts = [](const Launch& launch) { return launch.ticket_bytes != 0; };
    if (std::ranges::any_of(program_.launches, counts)) backend.driver_->synchronize();
  }

  void run(const Queue& queue) override {
    const std::scoped_lock lock(backend_.mutex_);
    backend_.submit(program_, operands_, workspace_, queue);
  }

 private:
  DeviceBackend& backend_;
  Operands operands_;
  Program program_;
  Workspace workspace_;
};

DeviceBackend::DeviceBackend(std::shared_ptr<Driver> driver, Traits traits, DiskCache disk_cache)
    : driver_(std::move(driver)), traits_(std::move(traits)), disk_cache_(std::move(disk_cache)) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the library sets no variable
  if (const char* const path = std::getenv("FLIPFOLD_PROFILE"))
    read_profile(profile_, path, traits_.info);
}

ProfileStatus DeviceBackend::load_profile(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  return read_profile(profile_, path, traits_.info);
}

void DeviceBackend::release_scratch() {
  const std::scoped_lock lock(mutex_);
  workspaces_.clear();
}

void DeviceBackend::run(const Call& call) {
  const std::scoped_lock lock(mutex_);
  make_program(current_, call, call.operands.knobs.block_size == 0);
  if (Workspace::is_needed_by(current_.launches)) {
    Workspace& workspace = workspaces_.of_queue(driver_->identify(call.queue));
    workspace.reserve(current_.launches, *driver_, call.queue);
    submit(current_, call.operands, workspace, call.queue);
  } else {
    submit(current_, call.operands, {}, call.queue);
  }
  if (call.allocated && call.queue.kind != Queue::Kind::own) driver_->follow(call.queue);
}

std::unique_ptr<Job> DeviceBackend::prepare(const Call& call) {
  return std::make_unique<Prepared>(*this, call);
}

std::string DeviceBackend::explain(const Call& call) const {
  std::vector<Launch> launches;
  const std::scoped_lock lock(mutex_);
  choose_launches(launches, call, traits_, profile_);
  std::string text;
  for (const Launch& launch : launches) text += to_string(launch);
  return text;
}

void DeviceBackend::make_program(Program& program, const Call& call, bool block_is_ours) {
  choose_launches(program.launches, call, traits_, profile_);
  program.kernels.clear();
  for (const Launch& launch : program.launches) {
    Kernel& kernel = kernel_for(launch.variant);
    const int block = shaping_of(launch.variant).block;
    if (block > kernel.max_block_size()) {
      if (!block_is_ours || kernel.max_block_size() < 1) {
        refuse("block_size is ", block, ", but on ", info().id, " this kernel allows 1 to ",
               kernel.max_block_size());
      }
      Call smaller = call;
      smaller.operands.knobs.block_size = kernel.max_block_size();
      return make_program(program, smaller, true);
    }
    program.kernels.push_back(&kernel);
  }
}

void DeviceBackend::submit(const Program& program, const Operands& operands,
                           const Workspace& workspace, const Queue& queue) {
  driver_->begin(queue);
  for (std::size_t i = 0; i < program.launches.size(); ++i) {
    const Launch& launch = program.launches[i];
    const Shaping& shaping = shaping_of(launch.variant);
    driver_->launch(
        *program.kernels[i],
        {launch.grid, shaping.block, workspace.memory(launch.output, operands),
         workspace.memory(launch.input, operands), launch.arguments.bytes(),
         shaping.arguments_in_memory,
         launch.second ? std::optional(workspace.memory(*launch.second, operands)) : std::nullopt},
        queue);
  }
  driver_->end(queue);
}

Kernel& DeviceBackend::kernel_for(const Variant& variant) {
  std::unique_ptr<Kernel>& kernel = kernels_[variant];
  if (kernel == nullptr) kernel = build(variant);
  return *kernel;
}

std::unique_ptr<Kernel> DeviceBackend::build(const Variant& variant) const {
  const std::string source = specialise(variant, driver_->prelude(), info().has_f64);
  const std::string key =
      concat(info().name, "\n", info().driver, "\n", driver_->options(), "\n", source);
  if (const auto binary = disk_cache_.find(key)) {
    if (auto kernel = driver_->load(*binary)) return kernel;
  }
  std::unique_ptr<Kernel> kernel;
  try {
    kernel = driver_->compile(source);
  } catch (const DeviceError& error) {
    const auto* const custom = std::get_if<CustomVariant>(&variant);
    if (custom != nullptr) custom->text->blame(error.what(), info().id);
    throw;
  }
  if (disk_cache_.enabled()) disk_cache_.store(key, kernel->binary());
  return kernel;
}

Driver& driver_of(Backend& backend, Queue::Kind kind) {
  auto* const device = dynamic_cast<DeviceBackend*>(&backend);
  if (device == nullptr || device->queue_kind() != kind) {
    refuse("device is ", backend.info().id, ", but this needs ",
           kind == Queue::Kind::cuda ? "a CUDA" : "an OpenCL", " device");
  }
  return *device->driver();
}

}  // namespace flipfold::detail::device
