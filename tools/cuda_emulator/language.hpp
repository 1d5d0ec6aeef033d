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
  const int emulator_max_threads = threads; \
  extern "C"

#define threadIdx emulator::thread_index()
#define blockIdx emulator::block_index()
#define blockDim emulator::block_size()
#define gridDim emulator::grid_size()
#define __syncthreads emulator::barrier
#define __trap emulator::trap
#define __shfl_down_sync emulator::shuffle_down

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

#define EMULATOR_MATH(name)                    \
  template <class... Rest>                     \
  static float name(float x, Rest... rest) {   \
    return __builtin_##name##f(x, rest...);    \
  }                                            \
  template <class... Rest>                     \
  static double name(double x, Rest... rest) { \
    return __builtin_##name(x, rest...);       \
  }
EMULATOR_MATH(fabs)
EMULATOR_MATH(fma)
EMULATOR_MATH(fmin)
EMULATOR_MATH(fmax)
EMULATOR_MATH(sqrt)
EMULATOR_MATH(floor)
EMULATOR_MATH(ceil)
EMULATOR_MATH(exp)
EMULATOR_MATH(log)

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

namespace emulator {

template <auto Run, class Signature = decltype(Run)>
struct Entry;

// `D` is any further buffers.
template <auto Run, class A, class B, class C, class... D>
struct Entry<Run, void (*)(A, B, C, D...)> {
  struct Call {  // Braces evaluate their arguments in order.
    Call(A a, B b, C c, D... d) { Run(a, b, c, d...); }
  };
  static void run(void* const* p) { Call{*(A*)*p++, *(B*)*p++, *(C*)*p++, *(D*)*p++...}; }
  static constexpr Kernel kernel(int max_threads) {
    return {run,
            {sizeof(A), sizeof(B), sizeof(C), sizeof(D)...},
            max_threads,
            __start_shared_memory,
            __stop_shared_memory};
  }
};

}  // namespace emulator

// It follows the kernel's text.
#define EMULATOR_EXPORT                               \
  extern "C" const emulator::Kernel emulator_kernel = \
      emulator::Entry<run>::kernel(emulator_max_threads);
