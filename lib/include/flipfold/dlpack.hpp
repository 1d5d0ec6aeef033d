// DLPack's tensors, known by their members, so that this needs no version of its header.
#pragma once

#include <cstdint>

#include "flipfold/export.hpp"

namespace flipfold {

/// A `DLTensor`.
template <class T>
concept PlainDlpackTensor = requires(const T& tensor) {
  tensor.device.device_type;
  tensor.dtype.lanes;
  tensor.byte_offset;
};

/// That, a `DLManagedTensor` or a `DLManagedTensorVersioned`.
template <class T>
concept DlpackTensor = PlainDlpackTensor<T> || requires(const T& managed) {
  requires PlainDlpackTensor<decltype(managed.dl_tensor)>;
};

namespace detail::dlpack {

template <class T>
concept Versioned = requires(const T& managed) { managed.version.major; };

struct Tensor {
  void* data;
  int device_type;
  int device_id;
  int rank;
  int type_code;
  int bits;
  int lanes;
  const std::int64_t* shape;
  const std::int64_t* strides;  ///< Null for a dense, row-major tensor.
  std::uint64_t byte_offset;
  bool read_only = false;
};

FLIPFOLD_API void require_version(std::uint32_t major);

template <DlpackTensor T>
Tensor fields_of(const T& t) {
  if constexpr (PlainDlpackTensor<T>) {
    return {t.data,
            static_cast<int>(t.device.device_type),
            t.device.device_id,
            t.ndim,
            t.dtype.code,
            t.dtype.bits,
            t.dtype.lanes,
            t.shape,
            t.strides,
            t.byte_offset};
  } else if constexpr (Versioned<T>) {
    require_version(t.version.major);  // No other member can be trusted until then.
    Tensor tensor = fields_of(t.dl_tensor);
    tensor.read_only = (t.flags & 1U) != 0;
    return tensor;
  } else {
    return fields_of(t.dl_tensor);
  }
}

}  // namespace detail::dlpack
}  // namespace flipfold
