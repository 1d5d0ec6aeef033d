#include "flipfold/array.hpp"

#include <algorithm>

#include "api/placement.hpp"
#include "core/text.hpp"
#include "cpu/cpu_backend.hpp"
#include "flipfold/reverse.hpp"

namespace flipfold::detail {
namespace {

RawArray allocate_like(Backend& backend, const RawView& model) {
  return allocate(backend, model.layout().element(), model.shape());
}

/// Between different devices. Only dense bytes cross, and only to or from the host.
void transfer(const RawView& destination, const RawView& source, const CopyOptions& options) {
  const auto through = [&](Backend& backend) {
    const RawArray dense = allocate_like(backend, source);
    detail::copy(dense.view, source, options);
    detail::copy(destination, dense.view, options);
  };
  const Address to = destination.address();
  const Address from = source.address();
  if (!source.layout().is_dense()) {
    through(backend_of(source));
  } else if (!destination.layout().is_dense()) {
    through(backend_of(destination));
  } else if (from.host != nullptr) {
    backend_of(destination).write(to, from.host, source.layout().high());
  } else if (to.host != nullptr) {
    backend_of(source).read(to.host, from, source.layout().high());
  } else {
    through(*cpu::default_backend());
  }
}

}  // namespace

void BufferDeleter::operator()(const Buffer* buffer) const { delete buffer; }

RawArray allocate(Backend& backend, Element element, const Shape& shape) {
  const Layout layout(element, shape);
  std::unique_ptr<Buffer> buffer = backend.allocate(layout.high());
  buffer->backend = backend.shared_from_this();
  const RawView view(buffer->start(), layout);
  return {{buffer.release(), BufferDeleter()}, view};
}

RawArray download(const RawView& source, const CopyOptions& options) {
  RawArray host = allocate_like(*cpu::default_backend(), source);
  detail::copy(host.view, source, options);
  return host;
}

void copy(const RawView& destination, const RawView& source, const CopyOptions& options) {
  if (same_device(destination, source)) {
    detail::reverse(destination, source,
                    {.dims = {}, .threads = options.threads, .pool = options.pool});
    return;
  }
  check_destination(destination.layout(), source.layout().element(), source.shape());
  if (source.size() != 0) transfer(destination, source, options);
}

RawArray download(const RawView& source) { return download(source, {}); }

void copy(const RawView& destination, const RawView& source) {
  detail::copy(destination, source, {});
}

void require_one_element(const Shape& shape) {
  if (std::count(shape.begin(), shape.end(), 1) != shape.size()) {
    refuse("array has shape ", to_string(shape),
           ", but only an array of one element converts to a value");
  }
}

void read_only_element(void* destination, const RawView& source) {
  require_one_element(source.shape());
  backend_of(source).read(destination, source.address(), source.layout().element().size);
}

}  // namespace flipfold::detail
