#include "api/placement.hpp"

#include "core/text.hpp"
#include "cpu/cpu_backend.hpp"

namespace flipfold::detail {
namespace {

bool on_host(const RawView& view) {
  return view.address().buffer == nullptr || view.address().host != nullptr;
}

}  // namespace

const std::shared_ptr<Backend>& backend_of(const RawView& view) {
  const Buffer* buffer = view.address().buffer;
  return buffer == nullptr ? cpu::default_backend() : buffer->backend;
}

bool same_device(const RawView& a, const RawView& b) {
  return (on_host(a) && on_host(b)) || backend_of(a) == backend_of(b);
}

const std::shared_ptr<Backend>& common_backend(const RawView& destination, const RawView& source) {
  if (!same_device(destination, source)) {
    refuse("destination is on ", backend_of(destination)->info().id, " and the source on ",
           backend_of(source)->info().id, ", but they must be on one device; see flipfold::copy");
  }
  return backend_of(source);
}

}  // namespace flipfold::detail
