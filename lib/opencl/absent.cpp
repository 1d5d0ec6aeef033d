#include "core/text.hpp"
#include "flipfold/opencl.hpp"
#include "opencl/opencl.hpp"

namespace flipfold::detail::opencl {
namespace {

constexpr const char* reason = "flipfold was built without OpenCL";

}  // namespace

void list_devices(DeviceList& list) { list.absent.push_back({"opencl", reason}); }

std::shared_ptr<Backend> open(std::string_view selector) {
  throw DeviceNotFound(concat("device 'opencl", selector.empty() ? "" : ":", selector,
                              "' is not available: ", reason));
}

std::shared_ptr<Backend> adopt(_cl_command_queue* /*queue*/) { throw DeviceNotFound(reason); }

Address borrow(Backend& /*backend*/, _cl_mem* /*buffer*/, bool /*writable*/) {
  throw DeviceNotFound(reason);
}

}  // namespace flipfold::detail::opencl
