#include "device/device_backend.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/default_arithmetic.hpp"
#include "core/text.hpp"

namespace flipfold::detail::device {

/// It has scratch of its own, which stays where a captured graph last saw it.
class DeviceBackend::Prepared final : public Job {
 public:
  Prepared(DeviceBackend& backend, const Call& call) : backend_(backend), operands_(call.operands) {
    auto held = backend.lock();
    backend.driver_->refuse_capture(call.queue);
    backend.make_program(program_, call, held);
    workspace_.reserve(program_.launches, *backend.driver_, {});
    // It may run on any queue, so its counter has to be clear before then.
    const auto counts = [](const Launch& launch) { return launch.ticket_bytes != 0; };
    if (std::ranges::any_of(program_.launches, counts)) backend.driver_->synchronize();
  }

  void run(const Queue& queue) override {
    const auto held = backend_.lock();
    workspace_.reserve(program_.launches, *backend_.driver_, queue);  // If a run has failed.
    backend_.submit(program_, operands_, workspace_, queue);
  }

 private:
  DeviceBackend& backend_;
  Operands operands_;
  Program program_;
  Workspace workspace_;
};

DeviceBackend::DeviceBackend(std::shared_ptr<Driver> driver, Traits traits, DiskCache disk_cache)
    : driver_(std::move(driver)),
      traits_(std::move(traits)),
      kernels_(*driver_, traits_.info, std::move(disk_cache)) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the library sets no variable
  if (const char* const path = std::getenv("FLIPFOLD_PROFILE"))
    read_profile(profile_, path, traits_.info);
}

ProfileStatus DeviceBackend::load_profile(const std::string& path) {
  const auto held = lock();
  return read_profile(profile_, path, traits_.info);
}

void DeviceBackend::release_scratch() {
  const auto held = lock();
  workspaces_.clear();
}

void DeviceBackend::run(const Call& call) {
  auto held = lock();
  make_program(current_, call, held);
  if (Workspace::is_needed_by(current_.launches)) {
    Workspace& workspace = workspaces_.of_queue(driver_->identify(call.queue));
    workspace.reserve(current_.launches, *driver_, call.queue);
    submit(current_, call.operands, workspace, call.queue);
  } else {
    Workspace none;
    submit(current_, call.operands, none, call.queue);
  }
  if (call.allocated && call.queue.kind != Queue::Kind::own) driver_->follow(call.queue);
}

std::unique_ptr<Job> DeviceBackend::prepare(const Call& call) {
  return std::make_unique<Prepared>(*this, call);
}

std::string DeviceBackend::explain(const Call& call) const {
  std::vector<Launch> launches;
  const auto held = lock();
  const DefaultArithmetic arithmetic;
  choose_launches(launches, call, traits_, profile_);
  std::string text;
  for (const Launch& launch : launches) text += to_string(launch);
  return text;
}

std::unique_lock<std::mutex> DeviceBackend::lock() const {
  fork_check_.require_not_forked(info().id);
  return std::unique_lock(mutex_);
}

void DeviceBackend::make_program(Program& program, const Call& call,
                                 std::unique_lock<std::mutex>& held) {
  const DefaultArithmetic arithmetic;
  while (const Launch* const missing =
             try_program(program, call, call.operands.knobs.block_size == 0)) {
    driver_->refuse_capture(call.queue);
    const auto launch = std::make_unique<Launch>(*missing);  // Another call may reuse `program`.
    held.unlock();
    kernels_.build(*launch);
    held.lock();
  }
}

const Launch* DeviceBackend::try_program(Program& program, const Call& call, bool block_is_ours) {
  choose_launches(program.launches, call, traits_, profile_);
  program.kernels.clear();
  for (const Launch& launch : program.launches) {
    Kernel* const kernel = kernels_.find(launch.variant);
    if (kernel == nullptr) return &launch;
    const int block = config_of(launch.variant).block;
    if (block > kernel->max_block_size()) {
      // A batch-invariant kernel's group is never smaller than its team.
      const bool is_least = call.operands.knobs.block_size == kernel->max_block_size();
      if (!block_is_ours || is_least || kernel->max_block_size() < 1) {
        refuse("block_size is ", block, ", but on ", info().id, " this kernel allows 1 to ",
               kernel->max_block_size());
      }
      const auto smaller = std::make_unique<Call>(call);  // Off the stack, since this recurses.
      smaller->operands.knobs.block_size = kernel->max_block_size();
      return try_program(program, *smaller, true);
    }
    program.kernels.push_back(kernel);
  }
  return nullptr;
}

void DeviceBackend::submit(const Program& program, const Operands& operands, Workspace& workspace,
                           const Queue& queue) try {
  driver_->begin(queue);
  for (std::size_t i = 0; i < program.launches.size(); ++i) {
    const Launch& launch = program.launches[i];
    const LaunchConfig& config = config_of(launch.variant);
    Dispatch dispatch{launch.grid,
                      config.block,
                      workspace.memory(launch.output, operands),
                      workspace.memory(launch.input, operands),
                      launch.arguments.bytes(),
                      config.arguments_in_memory};
    if (launch.second) dispatch.second = workspace.memory(*launch.second, operands);
    for (const BufferRole other : launch.others)
      dispatch.others.push_back(workspace.memory(other, operands));
    driver_->launch(*program.kernels[i], dispatch, queue);
  }
  driver_->end(queue);
} catch (const InvalidArgument&) {
  throw;
} catch (const Error&) {
  // OpenCL may allocate a buffer only at its first launch, and one that failed then stays bad. Some
  // runtimes call that CL_OUT_OF_RESOURCES, so any failure counts.
  if (queue_kind() == Queue::Kind::opencl) workspace = {};
  throw;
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
