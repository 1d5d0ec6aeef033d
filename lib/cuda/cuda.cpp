#include "cuda/cuda.hpp"

#include <array>
#include <map>
#include <mutex>

#include "core/text.hpp"
#include "cuda/cuda_driver.hpp"
#include "device/device_backend.hpp"
#include "device/large_stack.hpp"

namespace flipfold::detail::cuda {
namespace {

/// These throw an Error that says why there is no such device.
int count_devices() {
  const DriverApi& api = driver_api();
  int count = 0;
  api.call(api.cuDeviceGetCount, &count);
  if (count == 0) throw DeviceNotFound("NVIDIA's driver offers no device");
  return count;
}

Gpu describe(int ordinal) {
  const DriverApi& api = driver_api();
  CUdevice device = 0;
  api.call(api.cuDeviceGet, &device, ordinal);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    api.call(api.cuDeviceGetAttribute, &value, which, device);
    return value;
  };
  std::array<char, 256> name{};
  api.call(api.cuDeviceGetName, name.data(), static_cast<int>(name.size()) - 1, device);
  int version = 0;
  api.call(api.cuDriverGetVersion, &version);

  const Nvrtc nvrtc(version / 1000);
  const int capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  const auto architecture = choose_architecture(capability, nvrtc.architectures());
  if (!architecture) {
    throw DeviceNotFound(concat(name.data(), " is sm_", capability, ", which NVRTC ",
                                nvrtc.version(), " no longer compiles for; use an older toolkit"));
  }
  device::Traits traits =
      gpu_traits({.id = concat("cuda:", ordinal),
                  .name = name.data(),
                  .driver = concat("CUDA ", version / 1000, ".", version % 1000 / 10, ", NVRTC ",
                                   nvrtc.version(), ", ", to_string(*architecture)),
                  .compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                  .max_block_size = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                  .emulated = std::string_view(name.data()).starts_with("emulated")});
  traits.max_grid = attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  return {ordinal, device, nvrtc, *architecture, traits};
}

int select(std::string_view selector) {
  const int count = count_devices();
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (selector.empty() || selector == concat(ordinal)) return ordinal;
  }
  throw DeviceNotFound(count == 1 ? "there is only cuda:0"
                                  : concat("there are cuda:0 to cuda:", count - 1));
}

/// The devices that have been opened. Never destroyed: the driver may be gone by then.
struct Opened {
  std::mutex mutex;
  std::map<int, std::shared_ptr<Backend>> backends;
};

}  // namespace

void list_devices(DeviceList& list) {
  for (int ordinal = 0, count = 1; ordinal < count; ++ordinal) {
    try {
      count = count_devices();
      device::run_on_large_stack([&] { list.devices.push_back(describe(ordinal).traits.info); });
    } catch (const Error& error) {
      list.absent.push_back({count == 1 ? "cuda" : concat("cuda:", ordinal), error.what()});
    }
  }
}

std::shared_ptr<Backend> open(std::string_view selector) {
  static auto* const opened = new Opened;
  try {
    const int ordinal = select(selector);
    const std::scoped_lock lock(opened->mutex);
    std::shared_ptr<Backend>& backend = opened->backends[ordinal];
    if (backend == nullptr) {
      device::run_on_large_stack([&] {
        const Gpu gpu = describe(ordinal);
        backend = std::make_shared<device::DeviceBackend>(make_driver(gpu), gpu.traits,
                                                          device::DiskCache::from_environment());
      });
    }
    return backend;
  } catch (const Error& error) {
    throw DeviceNotFound(concat("device 'cuda", selector.empty() ? "" : ":", selector,
                                "' is not available: ", error.what()));
  }
}

}  // namespace flipfold::detail::cuda
