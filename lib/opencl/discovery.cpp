#include "opencl/discovery.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace flipfold::detail::opencl {
namespace {

std::string lack_of(const cl::Device& device) {
  if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE) return "it has no compiler";
  // "OpenCL C 1.1" and the like. An OpenCL 1.0 device cannot be asked.
  const std::string language = device.getInfo<CL_DEVICE_VERSION>().starts_with("OpenCL 1.0")
                                   ? "OpenCL C 1.0"
                                   : device.getInfo<CL_DEVICE_OPENCL_C_VERSION>();
  if (language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1"))
    return concat("it has ", language.substr(0, 12), ", and flipfold needs OpenCL C 1.2");
  // Only the embedded profile makes them optional.
  if (device.getInfo<CL_DEVICE_PROFILE>() == "EMBEDDED_PROFILE" &&
      device.getInfo<CL_DEVICE_EXTENSIONS>().find("cles_khr_int64") == std::string::npos)
    return "it has no 64-bit integers (cles_khr_int64), which flipfold needs";
  return "";
}

std::string why_no_device(const std::vector<cl::Platform>& platforms) {
  if (platforms.empty())
    return "no OpenCL runtime offers a device; on Debian, pocl-opencl-icd gives one that runs on "
           "the CPU";
  std::string text;
  for (const cl::Platform& platform : platforms) {
    const std::string name = platform.getInfo<CL_PLATFORM_NAME>();
    text += concat(text.empty() ? "" : "; ", name, " is installed, but offers no device");
    if (name == "Portable Computing Language") {
      text +=
          ", as happens when it cannot make its cache folder: set POCL_CACHE_DIR, XDG_CACHE_HOME "
          "or HOME to a folder that you can write";
    }
  }
  return text;
}

bool matches(const Found& candidate, std::string_view selector) {
  const DeviceInfo& info = candidate.traits.info;
  if (selector.find_first_not_of("0123456789") == std::string_view::npos)
    return selector.empty() || info.id == concat("opencl:", selector);
  // PoCL spells its name out, and few of its users do.
  const bool is_pocl = info.driver.starts_with("Portable Computing Language");
  return lowercase(concat(info.name, " ", info.driver, is_pocl ? " pocl" : ""))
             .find(lowercase(selector)) != std::string::npos;
}

}  // namespace

Found describe(const cl::Device& device, std::string id) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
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
      is_gpu,
      lack_of(device)};
}

// The loader reports "no platform" and "no device" as errors; a broken platform hides no other.
Discovery discover() {
  Discovery found;
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    platforms.clear();
  }
  for (const cl::Platform& platform : platforms) {
    try {
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      for (const cl::Device& device : devices)
        found.devices.push_back(describe(device, concat("opencl:", found.devices.size())));
    } catch (const cl::Error&) {
      continue;
    }
  }
  if (found.devices.empty()) found.why_none = why_no_device(platforms);
  return found;
}

const Found& select(const Discovery& found, std::string_view selector) {
  const std::string asked = concat("device 'opencl", selector.empty() ? "" : ":", selector, "'");
  if (found.devices.empty())
    throw DeviceNotFound(concat(asked, " is not available: ", found.why_none));

  const auto merit = [&](const Found& one) {
    return !matches(one, selector)          ? 0
           : !one.lack.empty()              ? 1
           : selector.empty() && one.is_gpu ? 3
                                            : 2;
  };
  const Found& best = *std::ranges::max_element(found.devices, {}, merit);
  if (merit(best) >= 2) return best;
  if (merit(best) == 1) {
    throw DeviceNotFound(
        concat(asked, " is ", best.traits.info.name, ", which cannot be used: ", best.lack));
  }
  std::string choices;
  for (const Found& other : found.devices) {
    choices += concat(choices.empty() ? "" : ", ", other.traits.info.id, " (",
                      other.traits.info.name, ")");
  }
  throw DeviceNotFound(concat(asked, " matches none of ", choices));
}

}  // namespace flipfold::detail::opencl
