#include "opencl/opencl.hpp"

#include <map>
#include <mutex>

#include "core/text.hpp"
#include "device/device_backend.hpp"
#include "device/large_stack.hpp"
#include "flipfold/opencl.hpp"
#include "opencl/discovery.hpp"
#include "opencl/exit.hpp"
#include "opencl/opencl_driver.hpp"

namespace flipfold::detail::opencl {
namespace {

/// The devices that have been opened. Never destroyed: a runtime may be gone by then.
struct Opened {
  struct Entry {
    std::unique_ptr<Backend> backend;
    std::weak_ptr<Backend> handle;
  };

  std::mutex mutex;
  std::map<cl_device_id, Entry> entries;
};

Opened& opened() {
  static auto* const instance = new Opened;
  return *instance;
}

/// Runs `work`, which may start the runtime. Not every runtime can be started from two threads.
void while_starting(const auto& work) {
  translated([&] {
    const std::scoped_lock lock(opened().mutex);
    device::run_on_large_stack(work);
  });
}

/// Runs when a device's last handle or array goes. The back end stays, with its kernels, for the
/// next `open`.
void drain(Backend* backend) {
  try {
    if (!is_exiting()) backend->synchronize();
  } catch (const Error&) {
    return;  // No result is left for the error to be about.
  }
}

void destroy_if_safe(const Backend* backend) {
  if (runtime_is_usable() && !is_exiting()) delete backend;
}

std::unique_ptr<Backend> make_backend(const cl::CommandQueue& queue, const device::Traits& traits) {
  return std::make_unique<device::DeviceBackend>(make_driver(queue, traits), traits,
                                                 device::DiskCache::from_environment());
}

}  // namespace

void list_devices(DeviceList& list) {
  Discovery found;
  try {
    while_starting([&] { found = discover(); });
  } catch (const Error& error) {
    found.why_none = error.what();
  }
  if (found.devices.empty()) list.absent.push_back({"opencl", found.why_none});
  for (const Found& one : found.devices) {
    const DeviceInfo& info = one.traits.info;
    if (one.lack.empty()) {
      list.devices.push_back(info);
    } else {
      list.absent.push_back({info.id, concat(info.name, " cannot be used: ", one.lack)});
    }
  }
}

std::shared_ptr<Backend> open(std::string_view selector) {
  std::shared_ptr<Backend> handle;
  const auto find_or_open = [&] {
    const Discovery found = discover();
    const Found& chosen = select(found, selector);
    Opened::Entry& entry = opened().entries[chosen.device()];
    if (entry.backend == nullptr) {
      entry.backend =
          make_backend(cl::CommandQueue(cl::Context(chosen.device), chosen.device), chosen.traits);
    }
    handle = entry.handle.lock();
    if (handle == nullptr)
      entry.handle = handle = std::shared_ptr<Backend>(entry.backend.get(), drain);
  };
  try {
    while_starting(find_or_open);
  } catch (const DeviceLost& error) {
    throw DeviceNotFound(concat("device 'opencl' is not available: ", error.what()));
  }
  return handle;
}

std::shared_ptr<Backend> adopt(cl_command_queue handle) {
  if (handle == nullptr) refuse("queue is null");
  return translated([&] {
    const cl::CommandQueue queue(handle, true);
    const Found found = describe(queue.getInfo<CL_QUEUE_DEVICE>(), "a caller's OpenCL device");
    if (!found.lack.empty())
      throw Unsupported(concat(found.traits.info.name, " cannot be used: ", found.lack));
    return std::shared_ptr<Backend>(make_backend(queue, found.traits).release(), destroy_if_safe);
  });
}

}  // namespace flipfold::detail::opencl
