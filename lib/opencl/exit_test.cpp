// A program that ends with a call still queued, while the runtime compiles it. It must exit with 0.
#include <cstdlib>
#include <optional>
#include <string_view>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "flipfold/opencl.hpp"
#include "opencl/runtime.hpp"

namespace {

std::optional<flipfold::Device> device;
std::optional<flipfold::Array<float>> resident;

}  // namespace

int main(int argc, char** argv) try {
  setenv("POCL_KERNEL_CACHE", "0", 1);  // NOLINT(concurrency-mt-unsafe): there is one thread
  device = flipfold::Device::open("opencl");
  if (argc > 1 && std::string_view(argv[1]) == "adopted")
    device = flipfold::opencl::device(cl::CommandQueue(cl::Context(CL_DEVICE_TYPE_ALL))());
  resident = device->upload(std::vector<float>(1 << 12, 1));
  flipfold::reverse(*resident);
  return 0;
} catch (const flipfold::DeviceNotFound&) {
  return 77;
} catch (const std::exception&) {
  return 1;
}
