#include "api/placement.hpp"

#include "core/text.hpp"
#include "cpu/cpu_backend.hpp"

namespace flipfold::detail {

bool on_host(const RawView& view) {
  return view.address().backend == nullptr || view.address().host != nullptr;
}

Backend& backend_of(const RawView& view) {
  Backend* const backend = view.address().backend;
  return backend == nullptr ? *cpu::default_backend() : *backend;
}

bool is_cpu(const Backend& backend) { return &backend == cpu::default_backend().get(); }

bool same_device(const RawView& a, const RawView& b) {
  return (on_host(a) && on_host(b)) || &backend_of(a) == &backend_of(b);
}

void require_beside(std::string_view argument, const RawView& view, const RawView& source) {
  if (!same_device(view, source)) {
    refuse(argument, " is on ", backend_of(view).info().id, " and the source on ",
           backend_of(source).info().id, ", but they must be on one device; see flipfold::copy");
  }
}

Backend& common_backend(const RawView& destination, const RawView& source) {
  require_beside("destination", destination, source);
  return backend_of(source);
}

Queue checked_queue(const Queue& queue, const Backend& backend) {
  if (queue.kind != Queue::Kind::own && queue.kind != backend.queue_kind()) {
    refuse("queue is ", queue.kind == Queue::Kind::cuda ? "a CUDA stream" : "an OpenCL queue",
           ", but the arrays are on ", backend.info().id);
  }
  return queue;
}

}  // namespace flipfold::detail
