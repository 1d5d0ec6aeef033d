// Reductions over a work-group, for your own kernels, in OpenCL C and in CUDA. A team of OpenMP
// threads also counts as a group. docs/collectives.md is the manual.
//
//   FLIPFOLD_DEFINE_COLLECTIVES(name, T, combine)
//
// defines these for any trivially copyable T and associative `combine(T, T)`:
//
//   T name_reduce_over_group(scratch, value)
//   T name_reduce_over_group_init(scratch, value, init)
//   FLIPFOLD_JOINT_REDUCE(name, result, scratch, i, count, element)
//   FLIPFOLD_JOINT_REDUCE_INIT(name, result, scratch, i, count, element, init)
//
// Every work-item of the group makes the call, with the same `scratch`, `count` and `init`, and
// every one gets the result. Operands keep their order, and `init` goes on the left. `scratch` is
// FLIPFOLD_SCRATCH_SLOTS(group size) values of T in local memory, and is free again on return.
#ifndef FLIPFOLD_COLLECTIVES_H
#define FLIPFOLD_COLLECTIVES_H

// A kernel that knows its group's shape may define FLIPFOLD_GROUP_SIZE and FLIPFOLD_GROUP_RANK
// first.
#if defined(__CUDACC__)

#define FLIPFOLD_FUNCTION __device__ __forceinline__
#define FLIPFOLD_LOCAL
#define FLIPFOLD_INDEX long long
#define FLIPFOLD_BARRIER() __syncthreads()
#define FLIPFOLD_WARP 32
#define FLIPFOLD_SHUFFLE_DOWN flipfold_shuffle_down
#ifndef FLIPFOLD_GROUP_SIZE
#define FLIPFOLD_GROUP_SIZE ((int)(blockDim.x * blockDim.y * blockDim.z))
#define FLIPFOLD_GROUP_RANK \
  ((int)((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x))
#endif

// The value of the thread `distance` lanes up, if there is one. The whole warp calls it. The last
// warp of a block may be partial, and a mask must not name the lanes that it lacks.
template <class T>
FLIPFOLD_FUNCTION T flipfold_shuffle_down(T value, int distance) {
  const int odd_lanes = FLIPFOLD_GROUP_SIZE % 32;
  const bool whole = odd_lanes == 0 || FLIPFOLD_GROUP_RANK < FLIPFOLD_GROUP_SIZE - odd_lanes;
  const unsigned mask = whole ? 0xffffffffu : (1u << odd_lanes) - 1;
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (unsigned& word : words) word = __shfl_down_sync(mask, word, distance);
  memcpy(&value, words, sizeof value);
  return value;
}

#else

// OpenCL 1.2 has no sub-groups.
#define FLIPFOLD_WARP 1
#define FLIPFOLD_SHUFFLE_DOWN(value, distance) (value)
#define FLIPFOLD_INDEX long

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#define FLIPFOLD_FUNCTION static inline __attribute__((always_inline))
#define FLIPFOLD_LOCAL __local
#define FLIPFOLD_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#ifndef FLIPFOLD_GROUP_SIZE
#define FLIPFOLD_GROUP_SIZE ((int)(get_local_size(0) * get_local_size(1) * get_local_size(2)))
#define FLIPFOLD_GROUP_RANK                                                            \
  ((int)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + \
         get_local_id(0)))
#endif
#elif defined(_OPENMP)
#include <omp.h>
#define FLIPFOLD_FUNCTION inline
#define FLIPFOLD_LOCAL
#define FLIPFOLD_BARRIER() _Pragma("omp barrier")
#define FLIPFOLD_GROUP_SIZE omp_get_num_threads()
#define FLIPFOLD_GROUP_RANK omp_get_thread_num()
#else
#error "This is for OpenCL C, CUDA or OpenMP. Host code includes <flipfold/collectives.hpp>."
#endif

#endif

#define FLIPFOLD_SCRATCH_SLOTS(group_size) (((group_size) + FLIPFOLD_WARP - 1) / FLIPFOLD_WARP)

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-branch-clone): T is a type, and a warp may be 1

// The tree under every collective. It needs no identity, since a member without a neighbour waits.
//
//   member    0   1   2   3   4   5          A level through the scratch joins four, which halves
//             |__/___/___/    |__/           the number of barriers. A level of shuffles joins two.
//             |______________/
//
// A group may hold several teams, each with its own scratch, in which slots are `stride` apart.
// `size` is the same for the whole group, and at least any team's `count`. Members below `count`
// have a value; other threads touch nothing. Member 0 gets the result.
//
// `in_warps` promises that a team's members are neighbouring threads, and that it lies inside one
// warp or starts at the start of one. The first levels are then shuffles, and a warp has one slot.
#define FLIPFOLD_DEFINE_REDUCE_OVER_TEAM(name, T, combine)                                         \
  FLIPFOLD_FUNCTION T name##_reduce_over_team(FLIPFOLD_LOCAL T* scratch, T value, int stride,      \
                                              int member, int count, int size, bool in_warps) {    \
    const int warp = in_warps ? FLIPFOLD_WARP : 1;                                                 \
    for (int span = 1; span < warp; span *= 2) {                                                   \
      if (span >= size) continue;                                                                  \
      const T next = FLIPFOLD_SHUFFLE_DOWN(value, span);                                           \
      if ((member & (2 * span - 1)) == 0 && member + span < count) value = combine(value, next);   \
    }                                                                                              \
    if (warp > 1 && size <= warp) return value;                                                    \
    if (member < count && member % warp == 0) scratch[member / warp * stride] = value;             \
    FLIPFOLD_BARRIER();                                                                            \
    for (int span = warp; span < size; span *= 4) {                                                \
      if ((member & (4 * span - 1)) == 0 && member + span < count) {                               \
        for (int other = member + span; other < member + 4 * span && other < count; other += span) \
          value = combine(value, scratch[other / warp * stride]);                                  \
        scratch[member / warp * stride] = value;                                                   \
      }                                                                                            \
      FLIPFOLD_BARRIER();                                                                          \
    }                                                                                              \
    return value;                                                                                  \
  }

#define FLIPFOLD_DEFINE_COLLECTIVES(name, T, combine)                                             \
  typedef T flipfold_##name##_value;                                                              \
  FLIPFOLD_FUNCTION T flipfold_##name##_combine(T left, T right) { return combine(left, right); } \
  FLIPFOLD_DEFINE_REDUCE_OVER_TEAM(name, T, flipfold_##name##_combine)                            \
  /* Of the values of the first `count` work-items. */                                            \
  FLIPFOLD_FUNCTION T flipfold_##name##_reduce_over_first(FLIPFOLD_LOCAL T* scratch, T value,     \
                                                          int count) {                            \
    const int size = FLIPFOLD_GROUP_SIZE;                                                         \
    const int rank = FLIPFOLD_GROUP_RANK;                                                         \
    value = name##_reduce_over_team(scratch, value, 1, rank, count, size, true);                  \
    if (FLIPFOLD_WARP > 1 && size <= FLIPFOLD_WARP) {                                             \
      if (rank == 0) scratch[0] = value;                                                          \
      FLIPFOLD_BARRIER();                                                                         \
    }                                                                                             \
    value = scratch[0];                                                                           \
    FLIPFOLD_BARRIER();                                                                           \
    return value;                                                                                 \
  }                                                                                               \
  FLIPFOLD_FUNCTION T name##_reduce_over_group(FLIPFOLD_LOCAL T* scratch, T value) {              \
    return flipfold_##name##_reduce_over_first(scratch, value, FLIPFOLD_GROUP_SIZE);              \
  }                                                                                               \
  FLIPFOLD_FUNCTION T name##_reduce_over_group_init(FLIPFOLD_LOCAL T* scratch, T value, T init) { \
    return flipfold_##name##_combine(init, name##_reduce_over_group(scratch, value));             \
  }

// Sets the private variable `result` to the fold of the expression `element`, for each `i` from 0
// up to `count`. With no elements it leaves `result` as it was. A work-item takes a run of
// neighbours, which keeps their order. One that has none evaluates element 0, so as to hold some T,
// and that goes unused.
#define FLIPFOLD_JOINT_REDUCE(name, result, scratch, i, count, element)                          \
  do {                                                                                           \
    const FLIPFOLD_INDEX flipfold_count = (count);                                               \
    if (flipfold_count <= 0) {                                                                   \
      FLIPFOLD_BARRIER(); /* PoCL 3.1 miscompiles a caller's loop that may have none. */         \
      break;                                                                                     \
    }                                                                                            \
    const int flipfold_size = FLIPFOLD_GROUP_SIZE;                                               \
    const int flipfold_rank = FLIPFOLD_GROUP_RANK;                                               \
    const FLIPFOLD_INDEX flipfold_each = flipfold_count / flipfold_size;                         \
    const int flipfold_longer = (int)(flipfold_count - flipfold_each * flipfold_size);           \
    const FLIPFOLD_INDEX flipfold_first =                                                        \
        flipfold_rank < flipfold_longer ? flipfold_rank * (flipfold_each + 1)                    \
        : flipfold_each > 0             ? flipfold_rank * flipfold_each + flipfold_longer        \
                                        : 0;                                                                 \
    const FLIPFOLD_INDEX flipfold_end =                                                          \
        flipfold_first + flipfold_each + (flipfold_rank < flipfold_longer ? 1 : 0);              \
    FLIPFOLD_LOCAL flipfold_##name##_value* const flipfold_scratch = (scratch);                  \
    /* `result` is named outside the scope of `i`, which may hide a variable of the caller's. */ \
    flipfold_##name##_value* const flipfold_result = &(result);                                  \
    FLIPFOLD_INDEX i = flipfold_first;                                                           \
    flipfold_##name##_value flipfold_total = (element);                                          \
    for (++i; i < flipfold_end; ++i)                                                             \
      flipfold_total = flipfold_##name##_combine(flipfold_total, (element));                     \
    *flipfold_result = flipfold_##name##_reduce_over_first(                                      \
        flipfold_scratch, flipfold_total, flipfold_each > 0 ? flipfold_size : flipfold_longer);  \
  } while (0)

// The same, with `init` on the left. With no elements, that is the result.
#define FLIPFOLD_JOINT_REDUCE_INIT(name, result, scratch, i, count, element, init)         \
  do {                                                                                     \
    const FLIPFOLD_INDEX flipfold_terms = (count);                                         \
    const flipfold_##name##_value flipfold_init = (init);                                  \
    flipfold_##name##_value flipfold_all = flipfold_init;                                  \
    FLIPFOLD_JOINT_REDUCE(name, flipfold_all, scratch, i, flipfold_terms, element);        \
    (result) = flipfold_terms > 0 ? flipfold_##name##_combine(flipfold_init, flipfold_all) \
                                  : flipfold_init;                                         \
  } while (0)

// NOLINTEND(bugprone-macro-parentheses,bugprone-branch-clone)

#endif
