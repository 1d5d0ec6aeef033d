// What the kernel text needs from its language, for CUDA C++ under NVRTC. No other file in this
// folder uses a word that is CUDA's alone. It is compiled with --fmad=false.

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

// Unless it is told that one block a unit will do, ptxas spills and delays loads to fit in more.
#define KERNEL extern "C" __global__ __launch_bounds__(BLOCK, 1)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY __shared__
#define RESTRICT __restrict__
#define ALIGNED(bytes) __align__(bytes)
#define UNROLL _Pragma("unroll")
#define UNROLL_BARRIERS UNROLL
#define UNROLL_8 _Pragma("unroll 8")
#define ROLLED _Pragma("unroll 1")

#define thread_id() threadIdx.x
#define group_id() blockIdx.x
#define group_count() gridDim.x
#define local_barrier() __syncthreads()
#define global_barrier() __syncthreads()

// Counts the groups that call it, from 0 up to `last` and then from 0 again. The caller sees what
// was written before each earlier ticket was taken.
FUNCTION u32 take_ticket(u32* counter, u32 last) {
  __threadfence();
  const u32 ticket = atomicInc(counter, last);
  __threadfence();
  return ticket;
}

// A pack is moved in the widest accesses that its alignment allows. Left to itself, the compiler
// splits a pack of bytes into narrower ones.
template <int Bytes>
struct Access;
#define DEFINE_ACCESS(T)     \
  template <>                \
  struct Access<sizeof(T)> { \
    typedef T Type;          \
  };
DEFINE_ACCESS(u8)
DEFINE_ACCESS(u16)
DEFINE_ACCESS(u32)
DEFINE_ACCESS(uint2)
DEFINE_ACCESS(uint4)

template <class T>
FUNCTION T load_pack(const T* from) {
  typedef typename Access<alignof(T)>::Type Piece;
  Piece pieces[sizeof(T) / sizeof(Piece)];
  UNROLL for (int i = 0; i < sizeof(T) / sizeof(Piece); ++i) pieces[i] = ((const Piece*)from)[i];
  T pack;
  memcpy(&pack, pieces, sizeof pack);
  return pack;
}

#define load_elements(pack, from) pack = load_pack(from)

template <class T>
FUNCTION void store_pack(T* to, T pack) {
  typedef typename Access<alignof(T)>::Type Piece;
  Piece pieces[sizeof(T) / sizeof(Piece)];
  memcpy(pieces, &pack, sizeof pack);
  UNROLL for (int i = 0; i < sizeof(T) / sizeof(Piece); ++i)((Piece*)to)[i] = pieces[i];
}

#define store_elements store_pack

FUNCTION u32 multiply_high(u32 a, u32 b) { return __umulhi(a, b); }
FUNCTION u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }
FUNCTION int leading_zeros(u32 x) { return __clz((i32)x); }
FUNCTION int leading_zeros(u64 x) { return __clzll((i64)x); }
FUNCTION u32 unsigned_abs(i32 x) { return x < 0 ? 0 - (u32)x : (u32)x; }
FUNCTION u64 unsigned_abs(i64 x) { return x < 0 ? 0 - (u64)x : (u64)x; }
FUNCTION u32 unsigned_abs(u32 x) { return x; }
FUNCTION u64 unsigned_abs(u64 x) { return x; }
FUNCTION f32 float_abs(f32 x) { return fabsf(x); }
FUNCTION f64 float_abs(f64 x) { return fabs(x); }
#define multiply_add fma

#define f32_from_bits(bits) __uint_as_float((u32)(bits))
#define f32_to_bits(x) __float_as_uint(x)
#define f64_from_bits(bits) __longlong_as_double((i64)(bits))
#define f64_to_bits(x) ((u64)__double_as_longlong(x))

// PTX, because cuda_fp16.h would have to be found when the program runs.
FUNCTION f32 widen_f16(u16 bits) {
  f32 x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

FUNCTION f32 widen_bf16(u16 bits) { return f32_from_bits((u32)bits << 16); }

FUNCTION u16 round_to_f16(f32 x) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}

#define VECTORISES_ONLY_LOOPS 0
#define prefetch_lines(at, ahead, bytes)
