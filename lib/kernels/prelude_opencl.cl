// What the kernel text needs from its language, for OpenCL C 1.2. No other file in this folder uses
// a word that is OpenCL's alone.

// A mapped element is rounded before it is added.
#pragma OPENCL FP_CONTRACT OFF

typedef char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef float f32;

#define KERNEL __kernel __attribute__((reqd_work_group_size(BLOCK, 1, 1)))
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY __local
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define UNROLL _Pragma("unroll")

#define thread_id() get_local_id(0)
#define group_id() get_group_id(0)
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)

// A store that does not first read its cache line. `to` is aligned to the size of `value`.
typedef uint4 __attribute__((may_alias)) Chunk;
#if defined(__clang__)
#define store_past_cache(to, value) __builtin_nontemporal_store(value, to)
#else
#define store_past_cache(to, value) (*(to) = (value))
#endif

#define multiply_high(a, b) mul_hi(a, b)
#define leading_zeros(x) clz(x)
#define unsigned_abs(x) abs(x)
#define float_abs(x) fabs(x)

#define f32_from_bits(bits) as_float((u32)(bits))
#define f32_to_bits(x) as_uint(x)

#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#define f64_from_bits(bits) as_double((u64)(bits))
#define f64_to_bits(x) as_ulong(x)
#endif

FUNCTION u16 round_to_f16(f32 x) {
  u16 bits;
  vstore_half_rte(x, 0, (__private half*)&bits);
  return bits;
}
