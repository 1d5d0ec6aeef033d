#include "flipfold/device.hpp"

#include "core/text.hpp"
#include "cpu/cpu_backend.hpp"
#include "opencl/opencl.hpp"

namespace flipfold {
namespace {

constexpr std::string_view no_cuda = "this version of flipfold has no CUDA back end";

}  // namespace

Device Device::cpu() { return Device(detail::cpu::default_backend()); }

Device Device::open(std::string_view id) {
  const std::size_t colon = id.find(':');
  const std::string_view back_end = id.substr(0, colon);
  const std::string_view selector = colon == std::string_view::npos ? "" : id.substr(colon + 1);
  if (id == "cpu") return cpu();
  if (back_end == "opencl") return Device(detail::opencl::open(selector));
  if (back_end == "cuda") {
    throw DeviceNotFound(detail::concat("device '", id, "' is not available: ", no_cuda));
  }
  throw DeviceNotFound(detail::concat(
      "device '", id, "' is unknown; use cpu, opencl, opencl:N or opencl:PART-OF-NAME"));
}

DeviceList Device::list() {
  DeviceList list{.devices = {cpu().info()}, .absent = {}};
  detail::opencl::list_devices(list);
  list.absent.push_back({"cuda", std::string(no_cuda)});
  return list;
}

const DeviceInfo& Device::info() const { return backend_->info(); }

void Device::synchronize() const { backend_->synchronize(); }

}  // namespace flipfold
