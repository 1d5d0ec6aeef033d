#include "flipfold/device.hpp"

#include "core/text.hpp"
#include "cpu/cpu_backend.hpp"
#include "cuda/cuda.hpp"
#include "opencl/opencl.hpp"

namespace flipfold {

Device Device::cpu() { return Device(detail::cpu::default_backend()); }

Device Device::open(std::string_view id) {
  const std::size_t colon = id.find(':');
  const std::string back_end = detail::lowercase(id.substr(0, colon));
  const std::string_view selector = colon == std::string_view::npos ? "" : id.substr(colon + 1);
  if (detail::lowercase(id) == "cpu") return cpu();
  if (back_end == "opencl") return Device(detail::opencl::open(selector));
  if (back_end == "cuda") return Device(detail::cuda::open(selector));
  throw DeviceNotFound(detail::concat(
      "device '", id,
      "' is unknown; use cpu, opencl, opencl:N, opencl:PART-OF-NAME, cuda or cuda:N"));
}

DeviceList Device::list() {
  DeviceList list{.devices = {cpu().info()}, .absent = {}};
  detail::opencl::list_devices(list);
  detail::cuda::list_devices(list);
  return list;
}

const DeviceInfo& Device::info() const { return backend_->info(); }

void Device::synchronize() const { backend_->synchronize(); }

ProfileStatus Device::load_profile(const std::string& path) const {
  return backend_->load_profile(path);
}

void Device::release_scratch() const { backend_->release_scratch(); }

}  // namespace flipfold
