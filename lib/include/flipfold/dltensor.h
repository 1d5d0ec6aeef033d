/// \file
/// `DLTensor`, from DLPack's header if there is one. Otherwise this declares the little of that
/// binary interface that flipfold.h needs, under the same names.
#ifndef FLIPFOLD_DLTENSOR_H
#define FLIPFOLD_DLTENSOR_H

#if !defined(DLPACK_DLPACK_H_) && defined(__has_include)
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif
#endif

#ifndef DLPACK_DLPACK_H_
#include <stdint.h>

// NOLINTBEGIN(modernize-use-using,performance-enum-size,readability-identifier-naming): it is C
typedef enum {
  kDLCPU = 1,
  kDLCUDA = 2,
  kDLCUDAHost = 3,
  kDLOpenCL = 4,
  kDLCUDAManaged = 13
} DLDeviceType;

typedef enum {
  kDLInt = 0,
  kDLUInt = 1,
  kDLFloat = 2,
  kDLBfloat = 4,
  kDLComplex = 5,
  kDLBool = 6
} DLDataTypeCode;

typedef struct {
  DLDeviceType device_type;
  int32_t device_id;
} DLDevice;

typedef struct {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
} DLDataType;

typedef struct {
  void* data;
  DLDevice device;
  int32_t ndim;
  DLDataType dtype;
  int64_t* shape;
  int64_t* strides;  ///< In elements. Null for a dense, row-major tensor.
  uint64_t byte_offset;
} DLTensor;
// NOLINTEND(modernize-use-using,performance-enum-size,readability-identifier-naming)

#endif
#endif
