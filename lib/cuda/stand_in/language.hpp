// As much of CUDA C++ as the kernels use, for a host compiler. It follows module.hpp.

#define __CUDACC__
#define __global__
#define __host__
#define __device__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
// One block runs at a time, so its shared memory can be static.
#define __shared__ static __attribute__((section("shared_memory")))
// It stands between `extern "C"` and the kernel's name.
#define __launch_bounds__(threads, ...)     \
  const int stand_in_max_threads = threads; \
  extern "C"

#define threadIdx stand_in::thread_index()
#define blockIdx stand_in::block_index()
#define blockDim stand_in::block_size()
#define gridDim stand_in::grid_size()
#define __syncthreads stand_in::barrier
#define __trap stand_in::trap
#define __shfl_down_sync stand_in::shuffle_down

// Vectors, so that each is loaded in one access, whose alignment is checked.
typedef unsigned uint2 __attribute__((vector_size(8), may_alias));
typedef unsigned uint4 __attribute__((vector_size(16), may_alias));

#define memcpy __builtin_memcpy
#define fabsf __builtin_fabsf
#define isnan __builtin_isnan
#define isinf __builtin_isinf
#define __uint_as_float(x) __builtin_bit_cast(float, (unsigned)(x))
#define __float_as_uint(x) __builtin_bit_cast(unsigned, (float)(x))
#define __longlong_as_double(x) __builtin_bit_cast(double, (long long)(x))
#define __double_as_longlong(x) __builtin_bit_cast(long long, (double)(x))

#define STAND_IN_MATH(name)                    \
  template <class... Rest>                     \
  static float name(float x, Rest... rest) {   \
    return __builtin_##name##f(x, rest...);    \
  }                                            \
  template <class... Rest>                     \
  static double name(double x, Rest... rest) { \
    return __builtin_##name(x, rest...);       \
  }
STAND_IN_MATH(fabs)
STAND_IN_MATH(fmin)
STAND_IN_MATH(fmax)
STAND_IN_MATH(sqrt)
STAND_IN_MATH(floor)
STAND_IN_MATH(ceil)
STAND_IN_MATH(exp)
STAND_IN_MATH(log)

// One thread runs at a time, so every access is atomic and in order.
static inline void __threadfence() {}
static inline unsigned atomicInc(unsigned* counter, unsigned last) {
  const unsigned before = *counter;
  *counter = before >= last ? 0 : before + 1;
  return before;
}

static inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
static inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
static inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
static inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}

// The linker defines these if there is such a section.
extern "C" __attribute__((weak, visibility("hidden"))) char __start_shared_memory[],
    __stop_shared_memory[];

namespace stand_in {

template <auto Run, class Signature = decltype(Run)>
struct Entry;

// `D` is a second input, or nothing.
template <auto Run, class A, class B, class C, class... D>
struct Entry<Run, void (*)(A, B, C, D...)> {
  static void run(void* const* p) { Run(*(A*)p[0], *(B*)p[1], *(C*)p[2], *(D*)p[3]...); }
  static constexpr Kernel kernel(int max_threads) {
    return {run,
            {sizeof(A), sizeof(B), sizeof(C), sizeof(D)...},
            max_threads,
            __start_shared_memory,
            __stop_shared_memory};
  }
};

}  // namespace stand_in

// It follows the kernel's text.
#define STAND_IN_EXPORT                               \
  extern "C" const stand_in::Kernel stand_in_kernel = \
      stand_in::Entry<run>::kernel(stand_in_max_threads);
