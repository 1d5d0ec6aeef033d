/// \file
/// The C API, in C99. The manual is docs/c.md.
///
/// A call borrows its tensors until it has run, and returns a status. Any thread may call.
///
/// In a struct of options, zero is every member's default, and null stands for the whole struct's.
/// Later releases add members only at the end, and know from `struct_size` which the caller has.
#ifndef FLIPFOLD_FLIPFOLD_H
#define FLIPFOLD_FLIPFOLD_H

#include <stddef.h>
#include <stdint.h>

#include "flipfold/dltensor.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
// NOLINTBEGIN(modernize-use-using,performance-enum-size,readability-identifier-naming): it is C

enum { FLIPFOLD_MAX_RANK = 32 };

/// One of the values below. After any but the first, `flipfold_last_error` has the cause.
typedef int32_t flipfold_status;
enum {
  FLIPFOLD_OK = 0,
  FLIPFOLD_INVALID_ARGUMENT = 1,  ///< The call breaks a rule of the spec. Nothing was written.
  FLIPFOLD_UNSUPPORTED = 2,       ///< The device or this release lacks it. Nothing was written.
  FLIPFOLD_DEVICE_NOT_FOUND = 3,
  FLIPFOLD_OUT_OF_MEMORY = 4,
  FLIPFOLD_DEVICE_ERROR = 5,  ///< The driver failed to compile, launch or transfer.
  FLIPFOLD_DEVICE_LOST = 6,   ///< Every later call on that device fails too.
  FLIPFOLD_OTHER_ERROR = 7
};

/// One of the values below.
typedef int32_t flipfold_op;
enum {
  FLIPFOLD_SUM = 0,
  FLIPFOLD_PROD = 1,
  FLIPFOLD_MEAN = 2,
  FLIPFOLD_MIN = 3,
  FLIPFOLD_MAX = 4,
  FLIPFOLD_MINMAX = 5,
  FLIPFOLD_ARGMIN = 6,
  FLIPFOLD_ARGMAX = 7,
  FLIPFOLD_ANY = 8,
  FLIPFOLD_ALL = 9,
  FLIPFOLD_COUNT = 10,
  FLIPFOLD_BIT_AND = 11,
  FLIPFOLD_BIT_OR = 12,
  FLIPFOLD_BIT_XOR = 13,
  FLIPFOLD_LOGSUMEXP = 14,
  FLIPFOLD_VAR = 15,
  FLIPFOLD_STD = 16,
  FLIPFOLD_MEAN_VAR = 17,
  FLIPFOLD_NORM = 18
};

/// What is done to each element before it is combined: one of the values below.
typedef int32_t flipfold_map;
enum {
  FLIPFOLD_MAP_IDENTITY = 0,
  FLIPFOLD_MAP_ABS = 1,
  FLIPFOLD_MAP_SQUARE = 2,
  FLIPFOLD_MAP_NONZERO = 3
};

/// Threads of the caller's own, for a call on the CPU.
typedef struct flipfold_thread_pool {
  void* context;
  /// How many tasks are worth making when the call does not set `threads`.
  int32_t concurrency;
  /// Calls `task(work, i)` for each `i` below `count`, in any order and on any threads, and returns
  /// when all have returned.
  void (*parallel_for)(void* context, int32_t count, void (*task)(void* work, int32_t i),
                       void* work);
} flipfold_thread_pool;

/// An OpenCL device, with its compiled kernels. Host and CUDA tensors need none.
typedef struct flipfold_device flipfold_device;

typedef struct flipfold_reverse_options {
  size_t struct_size;  ///< `sizeof` this struct.
  /// `dim_count` dims. Null means all of them, and any other pointer with a count of 0 means none.
  const int64_t* dims;
  int64_t dim_count;
  /// A start and a stop: reverses only that part of the one dim in `dims`, and copies the rest.
  const int64_t* range;

  int64_t items_per_thread;  ///< Loads per thread and tile on a device.
  int64_t block_size;        ///< Threads per group on a device.
  int64_t threads;           ///< The most CPU threads to use.
  const flipfold_thread_pool* pool;
  /// A `cudaStream_t`, where null is the legacy default stream; or a `cl_command_queue`, where null
  /// is that of `device`.
  void* queue;
  const flipfold_device* device;  ///< For tensors of type `kDLOpenCL`.
} flipfold_reverse_options;

typedef struct flipfold_rot90_options {
  size_t struct_size;
  const int64_t* dims;  ///< Two dims. Null means 0 and 1.

  int64_t items_per_thread;  ///< These are as in flipfold_reverse_options.
  int64_t block_size;
  int64_t threads;
  const flipfold_thread_pool* pool;
  void* queue;
  const flipfold_device* device;
} flipfold_rot90_options;

typedef struct flipfold_reduce_options {
  size_t struct_size;
  const int64_t* dims;  ///< As in flipfold_reverse_options.
  int64_t dim_count;
  int32_t keepdims;  ///< Unless 0, each reduced dim stays in the result, with extent 1.
  flipfold_map map;
  /// A number on the host, of type `init_type`, that is combined once into each output.
  const void* init;
  DLDataType init_type;
  DLDataType dtype;   ///< The result's type. A destination's own type says the same thing.
  int32_t exact;      ///< Unless 0, a sum or mean of floats is the true one, rounded once.
  int32_t skip_nan;   ///< Unless 0, the terms that are NaN are left out.
  double correction;  ///< A variance divides by the number of terms less this.
  /// Of `bool`, and broadcast to the source. It leaves out the terms where it is false.
  const DLTensor* where;
  const DLTensor* weights;   ///< For a sum or mean: of the source's type, and broadcast to it.
  const DLTensor* segments;  ///< k + 1 offsets of `int64_t`, which cut the one reduced dim into k.
  const DLTensor* indices;   ///< For a minimum or maximum: an `int64_t` output, for its position.

  int64_t items_per_thread;  ///< These are as in flipfold_reverse_options.
  int64_t block_size;
  int64_t threads;
  const flipfold_thread_pool* pool;
  void* queue;
  const flipfold_device* device;

  /// Unless 0, an output's bits depend only on its own terms and the device.
  int64_t batch_invariant;
} flipfold_reduce_options;

/// Writes the reverse of `source` to `destination`. They may be the same tensor, or overlap.
flipfold_status flipfold_reverse(const DLTensor* destination, const DLTensor* source,
                                 const flipfold_reverse_options* options);

/// Writes `source`, after `turns` quarter turns from the first dim towards the second.
flipfold_status flipfold_rot90(const DLTensor* destination, const DLTensor* source, int64_t turns,
                               const flipfold_rot90_options* options);

/// Reduces `source` into `destination`, whose type is the result's type.
flipfold_status flipfold_reduce(flipfold_op op, const DLTensor* destination, const DLTensor* source,
                                const flipfold_reduce_options* options);

/// The type, rank and shape that the destination of that reduction must have.
flipfold_status flipfold_result_shape(flipfold_op op, const DLTensor* source,
                                      const flipfold_reduce_options* options, DLDataType* dtype,
                                      int32_t* ndim, int64_t shape[FLIPFOLD_MAX_RANK]);

/// The device of a `cl_command_queue`. Make one and keep it, since it holds the compiled kernels.
flipfold_status flipfold_device_from_opencl_queue(void* queue, flipfold_device** device);

/// It does nothing with null.
void flipfold_device_release(flipfold_device* device);

/// Why this thread's latest call that returns a status failed, or "" if it did not. The text lasts
/// until the thread's next such call.
const char* flipfold_last_error(void);

// NOLINTEND(modernize-use-using,performance-enum-size,readability-identifier-naming)
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
