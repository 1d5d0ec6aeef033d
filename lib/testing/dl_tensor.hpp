// Structs with the members of DLPack's. docs/examples/interop.cpp uses the real header.
#pragma once

#include <cstdint>

namespace flipfold::testing {

struct DlTensor {
  void* data;
  struct {
    int device_type;
    int device_id;
  } device;
  int ndim;
  struct {
    std::uint8_t code;
    std::uint8_t bits;
    std::uint16_t lanes;
  } dtype;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct DlVersionedTensor {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  std::uint64_t flags;
  DlTensor dl_tensor;
};

}  // namespace flipfold::testing
