#include "opencl/opencl.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "core/text.hpp"
#include "device/device_backend.hpp"
#include "flipfold/opencl.hpp"
#include "opencl/opencl_driver.hpp"

namespace flipfold::detail::opencl {
namespace {

constexpr const char* no_device =
    "no OpenCL runtime offers a device; on Debian, pocl-opencl-icd gives one that runs on the CPU";

struct Found {
  cl::Device device;
  device::Traits traits;
  bool is_gpu;
};

Found describe(const cl::Platform& platform, const cl::Device& device, std::string id) {
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  const bool is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
  // A simulator claims to be both. Mesa's llvmpipe runs a group's threads side by side, and
  // silently ends a thread's loops after 65,535 iterations, which a CPU's geometry would reach.
  const bool is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0 && !is_gpu &&
                      !device.getInfo<CL_DEVICE_NAME>().starts_with("llvmpipe");
  const std::size_t max_block = std::min(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                         device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0));
  const DeviceInfo info{
      .id = std::move(id),
      .name = device.getInfo<CL_DEVICE_NAME>(),
      .driver =
          concat(platform.getInfo<CL_PLATFORM_NAME>(), " ", device.getInfo<CL_DRIVER_VERSION>()),
      .compute_units = static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
      .max_block_size = static_cast<int>(std::min<std::size_t>(max_block, 8192)),
      .has_f64 = device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos,
      .has_subnormals = (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM) != 0,
      .emulated = platform.getInfo<CL_PLATFORM_NAME>() == "Oclgrind"};
  const auto parameter_bytes =
      static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>());
  return {
      device,
      {.info = info,
       .defaults = is_cpu ? device::cpu_defaults : device::gpu_defaults,
       .queue_kind = Queue::Kind::opencl,
       .max_argument_bytes = parameter_bytes - 32,   // Less the three pointers and padding.
       .max_grid = INT32_MAX / info.max_block_size,  // A device's size_t may have 32 bits.
       // A runtime may keep a little for itself.
       .local_bytes = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()) - 1024},
      is_gpu};
}

/// The loader reports "no platform" and "no device" as errors; a broken platform hides no other.
std::vector<Found> find_devices() {
  std::vector<Found> found;
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    return found;
  }
  for (const cl::Platform& platform : platforms) {
    try {
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      for (const cl::Device& device : devices) {
        found.push_back(describe(platform, device, concat("opencl:", found.size())));
      }
    } catch (const cl::Error&) {
      continue;
    }
  }
  return found;
}

const Found& select(const std::vector<Found>& found, std::string_view selector) {
  const std::string asked = concat("device 'opencl", selector.empty() ? "" : ":", selector, "'");
  if (found.empty()) throw DeviceNotFound(concat(asked, " is not available: ", no_device));

  const bool by_index = selector.find_first_not_of("0123456789") == std::string_view::npos;
  const auto match = std::find_if(found.begin(), found.end(), [&](const Found& candidate) {
    const DeviceInfo& info = candidate.traits.info;
    if (selector.empty()) return candidate.is_gpu;
    if (by_index) return info.id == concat("opencl:", selector);
    // PoCL spells its name out, and few of its users do.
    const bool is_pocl = info.driver.starts_with("Portable Computing Language");
    return lowercase(concat(info.name, " ", info.driver, is_pocl ? " pocl" : ""))
               .find(lowercase(selector)) != std::string::npos;
  });
  if (match != found.end()) return *match;
  if (selector.empty()) return found.front();

  std::string choices;
  for (const Found& other : found) {
    choices += concat(choices.empty() ? "" : ", ", other.traits.info.id, " (",
                      other.traits.info.name, ")");
  }
  throw DeviceNotFound(concat(asked, " matches none of ", choices));
}

/// The devices that have been opened. Never destroyed: a runtime may be gone by then.
struct Opened {
  struct Entry {
    std::unique_ptr<Backend> backend;
    std::weak_ptr<Backend> handle;
  };

  std::mutex mutex;
  std::map<cl_device_id, Entry> entries;
};

/// Runs when a device's last handle or array goes. Some runtimes crash if the process ends while
/// they still work. The back end stays, with its kernels, for the next `open`.
void drain(Backend* backend) {
  try {
    backend->synchronize();
  } catch (const Error&) {
    return;  // No result is left for the error to be about.
  }
}

std::unique_ptr<Backend> make_backend(const cl::CommandQueue& queue, const device::Traits& traits) {
  return std::make_unique<device::DeviceBackend>(make_driver(queue, traits), traits,
                                                 device::DiskCache::from_environment());
}

Opened& opened() {
  static auto* const instance = new Opened;
  return *instance;
}

}  // namespace

void list_devices(DeviceList& list) {
  const std::scoped_lock lock(
      opened().mutex);  // Not every runtime can be started from two threads.
  const std::vector<Found> found = find_devices();
  for (const Found& one : found) list.devices.push_back(one.traits.info);
  if (found.empty()) list.absent.push_back({"opencl", no_device});
}

std::shared_ptr<Backend> open(std::string_view selector) {
  const std::scoped_lock lock(opened().mutex);
  const std::vector<Found> found = find_devices();
  const Found& chosen = select(found, selector);
  Opened::Entry& entry = opened().entries[chosen.device()];
  if (entry.backend == nullptr) {
    entry.backend = translated([&] {
      return make_backend(cl::CommandQueue(cl::Context(chosen.device), chosen.device),
                          chosen.traits);
    });
  }
  std::shared_ptr<Backend> handle = entry.handle.lock();
  if (handle == nullptr) {
    entry.handle = handle = std::shared_ptr<Backend>(entry.backend.get(), drain);
  }
  return handle;
}

std::shared_ptr<Backend> adopt(cl_command_queue handle) {
  if (handle == nullptr) refuse("queue is null");
  return translated([&] {
    const cl::CommandQueue queue(handle, true);
    const cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>();
    const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
    return make_backend(queue, describe(platform, device, "a caller's OpenCL device").traits);
  });
}

}  // namespace flipfold::detail::opencl
