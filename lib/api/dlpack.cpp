#include <span>

#include "core/backend.hpp"
#include "core/text.hpp"
#include "flipfold/cuda.hpp"
#include "flipfold/dlpack_types.hpp"
#include "flipfold/opencl.hpp"

namespace flipfold::detail::dlpack {
namespace {

Layout layout_of(const Tensor& tensor) {
  if (tensor.rank < 0 || (tensor.rank > 0 && tensor.shape == nullptr))
    refuse("tensor has ndim ", tensor.rank, " and no shape to match");
  if (tensor.bits == 0 || tensor.bits % 8 != 0 || tensor.lanes < 1) {
    refuse("tensor has elements of ", tensor.lanes, " x ", tensor.bits,
           " bits, but each lane must be whole bytes");
  }
  const Element lane = element_of(tensor.type_code, tensor.bits);
  const Element whole = Element::opaque(lane.size * tensor.lanes);
  const auto rank = static_cast<std::size_t>(tensor.rank);
  Shape shape(std::span(tensor.shape, rank));
  Strides strides =
      (tensor.strides == nullptr ? Layout(whole, shape)
                                 : Layout(whole, shape, Strides(std::span(tensor.strides, rank))))
          .byte_strides();
  if (tensor.lanes > 1) {
    shape.push_back(tensor.lanes);
    strides.push_back(lane.size);
  }
  return Layout::from_byte_strides(lane, shape, strides);
}

}  // namespace

void require_version(std::uint32_t major) {
  if (major != 1) refuse("tensor has DLPack version ", major, ", and flipfold knows version 1");
}

RawView view(const Tensor& tensor, Backend* backend, bool writable) {
  if (writable && tensor.read_only)
    refuse("tensor is read-only, so it can only be an input; pass it as const");
  if (tensor.byte_offset >= std::uint64_t{1} << 62)
    refuse("tensor has byte_offset ", tensor.byte_offset, ", but it must stay below 2^62");
  const Layout layout = layout_of(tensor);
  const auto offset = static_cast<std::int64_t>(tensor.byte_offset);
  std::byte* const first =
      tensor.data == nullptr ? nullptr : static_cast<std::byte*>(tensor.data) + offset;

  switch (tensor.device_type) {
    case cpu:
    case cuda_host:
    case rocm_host: return {{.host = first}, layout};
    case cuda:
    case cuda_managed:
      // A CUDA device lasts as long as the program, once it is opened.
      if (backend == nullptr) backend = &Device::open(concat("cuda:", tensor.device_id)).backend();
      return {detail::cuda::borrow(*backend, first, layout.size() == 0), layout};
    case opencl:
      if (backend == nullptr)
        refuse("tensor is an OpenCL buffer, which needs its device; see flipfold::opencl::view");
      return {detail::opencl::borrow(*backend, static_cast<_cl_mem*>(tensor.data), writable,
                                     layout.size() == 0) +
                  offset,
              layout};
    default:
      throw Unsupported(concat("tensor has DLPack device type ", tensor.device_type,
                               ", and flipfold takes host, CUDA and OpenCL memory"));
  }
}

}  // namespace flipfold::detail::dlpack
