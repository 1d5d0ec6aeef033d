// A caller's own CUDA memory and streams. This header needs none of CUDA's.
#pragma once

#include "flipfold/device.hpp"
#include "flipfold/queue.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): behind cudaStream_t and CUstream

namespace flipfold {
namespace detail::cuda {

FLIPFOLD_API Address borrow(Backend& backend, const void* first, bool is_empty);
FLIPFOLD_API void* pointer(const RawView& view);

}  // namespace detail::cuda

namespace cuda {

/// A view of memory from `cudaMalloc` or its relatives, which `device` can address. It is refused
/// if it reaches outside its allocation.
template <class T>
View<T> view(const Device& device, T* first, const Layout& layout) {
  return {detail::cuda::borrow(device.backend(), first, layout.size() == 0), layout};
}

/// Dense and row-major.
template <class T>
View<T> view(const Device& device, T* first, const Shape& shape) {
  return cuda::view(device, first, Layout(Element::of<T>(), shape));
}

/// With strides in elements.
template <class T>
View<T> view(const Device& device, T* first, const Shape& shape, const Strides& strides) {
  return cuda::view(device, first, Layout(Element::of<T>(), shape, strides));
}

/// The device pointer to the first element of an array or view on a CUDA device.
template <Input X>
auto* pointer(X&& array) {
  return static_cast<ElementOf<X>*>(detail::cuda::pointer(flipfold::view(array)));
}

/// For the option `queue`. A null stream is the legacy default stream, however the caller is
/// compiled; `cudaStreamPerThread` names the other.
inline Queue stream(CUstream_st* handle) { return {.kind = Queue::Kind::cuda, .handle = handle}; }

}  // namespace cuda
}  // namespace flipfold
