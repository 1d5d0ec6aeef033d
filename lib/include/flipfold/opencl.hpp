// A caller's own OpenCL buffers, queues and events. This header needs none of OpenCL's.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "flipfold/device.hpp"
#include "flipfold/queue.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): OpenCL's own names
struct _cl_command_queue;
struct _cl_event;
struct _cl_mem;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace flipfold {
namespace detail::opencl {

FLIPFOLD_API std::shared_ptr<Backend> adopt(_cl_command_queue* handle);
FLIPFOLD_API Address borrow(Backend& backend, _cl_mem* buffer, bool writable);

/// OpenCL has no buffer of no bytes, so an empty array may have none.
inline Address borrow(Backend& backend, _cl_mem* buffer, bool writable, bool is_empty) {
  return buffer == nullptr && is_empty ? Address{.backend = &backend}
                                       : borrow(backend, buffer, writable);
}

}  // namespace detail::opencl

namespace opencl {

/// The device of `queue`, in its context, with `queue` as its own. Each such Device has kernels and
/// scratch of its own, so make one and keep it. It must outlive the views that are made for it.
inline Device device(_cl_command_queue* queue) { return Device(detail::opencl::adopt(queue)); }

/// A view whose first element is `offset` bytes into a buffer of the device's context. It is
/// refused if it reaches outside the buffer. A read-only buffer needs a `const` element type. An
/// empty view needs no buffer.
template <class T>
View<T> view(const Device& device, _cl_mem* buffer, std::int64_t offset, const Layout& layout) {
  return {
      detail::opencl::borrow(device.backend(), buffer, !std::is_const_v<T>, layout.size() == 0) +
          offset,
      layout};
}

/// Dense and row-major.
template <class T>
View<T> view(const Device& device, _cl_mem* buffer, std::int64_t offset, const Shape& shape) {
  return opencl::view<T>(device, buffer, offset, Layout(Element::of<T>(), shape));
}

/// With strides in elements.
template <class T>
View<T> view(const Device& device, _cl_mem* buffer, std::int64_t offset, const Shape& shape,
             const Strides& strides) {
  return opencl::view<T>(device, buffer, offset, Layout(Element::of<T>(), shape, strides));
}

/// A DLPack tensor whose `data` is a buffer of the device's context.
template <class T>
  requires DlpackTensor<std::remove_cvref_t<T>>
auto view(const Device& device, T&& tensor) {
  return detail::dlpack::typed_view(tensor, &device.backend());
}

/// For the option `queue`: any queue of the device's context, in order or not. The call starts
/// after the events of `wait_list`. `done` gets an event for its end, which the caller releases.
inline Queue queue(_cl_command_queue* handle, std::span<_cl_event* const> wait_list = {},
                   _cl_event** done = nullptr) {
  return {Queue::Kind::opencl, handle, static_cast<const void*>(wait_list.data()), wait_list.size(),
          static_cast<void*>(done)};
}

}  // namespace opencl
}  // namespace flipfold
