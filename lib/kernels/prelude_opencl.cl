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

// Intel's CPU runtime joins no statements into a vector, and makes scatters of a loop that it has
// unrolled. PoCL uses half of an AVX-512 vector unless it is told otherwise.
#if BLOCK == 1 && defined(cl_intel_vec_len_hint)
#define VECTORISES_ONLY_LOOPS 1
#elif BLOCK == 1 && defined(__clang__) && defined(__AVX512F__)
#define WIDE_VECTORS __attribute__((min_vector_width(512)))
#define WIDE_LOOP _Pragma("clang loop vectorize_width(sizeof(Lane) < 4 ? 64 / sizeof(Lane) : 16)")
#endif
#ifndef VECTORISES_ONLY_LOOPS
#define VECTORISES_ONLY_LOOPS 0
#endif
#ifndef WIDE_VECTORS
#define WIDE_VECTORS
#endif

#define KERNEL __kernel WIDE_VECTORS __attribute__((reqd_work_group_size(BLOCK, 1, 1)))
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY __local
#define RESTRICT restrict
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define UNROLL _Pragma("unroll")
#define UNROLL_BARRIERS  // A CPU runtime is slow to compile each copy of a barrier.
#define UNROLL_8 _Pragma("unroll 8")
#define ROLLED _Pragma("unroll 1")

// Intel's CPU runtime runs a lone thread that asks for its number as one lane of a vector.
#define thread_id() (BLOCK == 1 ? 0 : get_local_id(0))
#define group_id() get_group_id(0)
#define group_count() get_num_groups(0)
#define local_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define global_barrier() barrier(CLK_GLOBAL_MEM_FENCE)

#define load_pack(from) (*(from))
// One by one, because a copy of the whole struct crashes Mesa 22.3's compiler.
#define FOR_EACH_ELEMENT(e, pack) \
  UNROLL for (int e = 0; e < (int)(sizeof pack.elements / sizeof pack.elements[0]); ++e)
#define load_elements(pack, from) FOR_EACH_ELEMENT(e, pack) pack.elements[e] = (from)->elements[e]
#define store_elements(to, pack) FOR_EACH_ELEMENT(e, pack)(to)->elements[e] = pack.elements[e]
#define store_pack(to, pack) (*(to) = (pack))

// Between any two address spaces, with no alignment. `bytes` is a constant.
#if defined(__clang__)
#define copy_bytes(to, from, bytes) __builtin_memcpy(to, from, bytes)
#else
#define copy_bytes(to, from, bytes) \
  for (int i_ = 0; i_ < (bytes); ++i_) (to)[i_] = (from)[i_]
#endif

// A store that does not first read its cache line. `to` is aligned to the size of `value`.
typedef uint4 __attribute__((may_alias)) Chunk;
#if defined(__clang__)
#define store_past_cache(to, value) __builtin_nontemporal_store(value, to)
#else
#define store_past_cache(to, value) (*(to) = (value))
#endif

// Asks for the lines of `bytes` bytes, which start `ahead` bytes from `at` and need not be in any
// buffer. OpenCL's own `prefetch` allows no such address, and does nothing on PoCL.
#if BLOCK == 1 && defined(__clang__) && \
    (defined(__x86_64__) || defined(__aarch64__) || VECTORISES_ONLY_LOOPS)
#define prefetch_lines(at, ahead, bytes)                                  \
  UNROLL for (int line_ = 0; line_ < (bytes); line_ += 64) {              \
    __builtin_prefetch((const void*)((u64)(at) + (ahead) + line_), 0, 2); \
  }
#define VECTOR_OF(lanes) __attribute__((ext_vector_type(lanes)))
#else
#define prefetch_lines(at, ahead, bytes)
#endif

#define multiply_high(a, b) mul_hi(a, b)
#define leading_zeros(x) clz(x)
#define unsigned_abs(x) abs(x)
#define float_abs(x) fabs(x)
// Where `fma` is not an instruction it is very slow, and `mad` may be of any accuracy.
#define multiply_add(a, b, c) ((a) * (b) + (c))

#define f32_from_bits(bits) as_float((u32)(bits))
#define f32_to_bits(x) as_uint(x)

#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#define f64_from_bits(bits) as_double((u64)(bits))
#define f64_to_bits(x) as_ulong(x)
#endif

#if defined(__clang__) && defined(__F16C__)
FUNCTION f32 widen_f16(u16 bits) { return __builtin_load_halff((const half*)&bits); }
#else
// Written out, because a CPU runtime does not vectorise a loop that calls its own conversion.
FUNCTION f32 widen_f16(u16 bits) {
  const i32 magnitude = bits & 0x7fff;
  const u32 normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 0x70000000 : 0x38000000);
  const u32 subnormal = f32_to_bits((f32)magnitude * 0x1p-24f);
  return f32_from_bits((magnitude < 0x400 ? subnormal : normal) | (u32)(bits & 0x8000) << 16);
}
#endif

FUNCTION f32 widen_bf16(u16 bits) { return f32_from_bits((u32)bits << 16); }

FUNCTION u16 round_to_f16(f32 x) {
  u16 bits;
  vstore_half_rte(x, 0, (__private half*)&bits);
  return bits;
}
