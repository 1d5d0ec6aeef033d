#include "core/text.hpp"
#include "cuda/cuda.hpp"
#include "flipfold/cuda.hpp"

namespace flipfold::detail::cuda {
namespace {

constexpr const char* reason = "flipfold was built without CUDA; that needs the toolkit's headers";

}  // namespace

void list_devices(DeviceList& list) { list.absent.push_back({"cuda", reason}); }

std::shared_ptr<Backend> open(std::string_view selector) {
  throw DeviceNotFound(concat("device 'cuda", selector.empty() ? "" : ":", selector,
                              "' is not available: ", reason));
}

Address borrow(Backend& /*backend*/, const void* /*first*/, bool /*is_empty*/) {
  throw DeviceNotFound(reason);
}

void* pointer(const RawView& /*view*/) { throw DeviceNotFound(reason); }

}  // namespace flipfold::detail::cuda
