// DLPack's numbers for devices and element types.
#pragma once

#include <cstdint>

#include "flipfold/dtype.hpp"

namespace flipfold::detail::dlpack {

/// Values of DLDeviceType.
enum DeviceType : std::uint8_t {
  cpu = 1,
  cuda = 2,
  cuda_host = 3,
  opencl = 4,
  rocm_host = 11,
  cuda_managed = 13
};

/// Values of DLDataTypeCode.
enum TypeCode : std::uint8_t {
  integer = 0,
  natural = 1,
  real = 2,
  bfloat = 4,
  complex = 5,
  boolean = 6
};

constexpr TypeCode code_of(DType type) {
  if (is_signed(type)) return integer;
  if (is_unsigned(type)) return natural;
  if (is_float(type)) return type == DType::bf16 ? bfloat : real;
  return is_complex(type) ? complex : boolean;
}

/// A type that flipfold lacks, such as an 8-bit float, is opaque, and can still be reversed.
constexpr Element element_of(int code, int bits) {
  for (int i = 0; i < static_cast<int>(DType::opaque); ++i) {
    const auto type = static_cast<DType>(i);
    if (code_of(type) == code && 8 * size_of(type) == bits) return type;
  }
  return Element::opaque(bits / 8);
}

/// The `DLDataType` of a number.
template <class DataType>
constexpr DataType data_type_of(DType type) {
  return {code_of(type), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

}  // namespace flipfold::detail::dlpack
