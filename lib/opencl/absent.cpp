#include "core/text.hpp"
#include "opencl/opencl.hpp"

namespace flipfold::detail::opencl {
namespace {

constexpr const char* reason = "flipfold was built without OpenCL";

}  // namespace

void list_devices(DeviceList& list) { list.absent.push_back({"opencl", reason}); }

std::shared_ptr<Backend> open(std::string_view /*selector*/) {
  throw DeviceNotFound(concat("device 'opencl' is not available: ", reason));
}

}  // namespace flipfold::detail::opencl
