// The devices' definitions of the operators of one word that do not compare. Any operator defines:
//
//   State               a partial result
//   Lane                what one thread accumulates in. It converts to a State
//   IDENTITY            the state of no terms. It pads lanes, so it must change no other state
//   lift(x, position)   the state of one element, which `mapped(x)` turns into a term
//   combine(a, b)       the state of the terms of both
//   finish(state, which, ending)
//                       result number `which` of an output, as a `Stored`. NARROW converts to that
//
// The preludes define FUNCTION, the types and `float_abs`. Of the maths library, a kernel may call
// fabs, fmin, fmax, fma, sqrt, floor, ceil, exp and log.
//
// An operator here defines only `combine` and IDENTITY. The end of this file does the rest.

typedef Result Stored;

#if COMBINE_add
#define combine(a, b) ((a) + (b))
#define IDENTITY (FLOAT_WORK ? WORK_FROM_BITS((u64)1 << (8 * sizeof(Work) - 1)) : 0)  // -0

#elif COMBINE_multiply
#define combine(a, b) ((a) * (b))
#define IDENTITY 1

#elif COMBINE_bit_and
#define combine(a, b) ((a) & (b))
#define IDENTITY ((Work)(-1))

#elif COMBINE_bit_or
#define combine(a, b) ((a) | (b))
#define IDENTITY 0

#elif COMBINE_bit_xor
#define combine(a, b) ((a) ^ (b))
#define IDENTITY 0

#else
#error "this operator has no definition for devices"
#endif

typedef Work State;

// A thread takes at most 1,024 terms a lane, so sums of narrow integers fit 32 bits.
#if COMBINE_add && SMALL_TERMS && !FLOAT_WORK && !MERGING
typedef i32 Lane;
#else
typedef State Lane;
#endif

#define lift(x, position) ((Lane)mapped(x))

#if HAS_F64
typedef f64 Quotient;
#else
typedef f32 Quotient;
#endif

FUNCTION Stored finish(State total, int which, Ending ending) {
  if (SEGMENTED && COMBINE_add && ending.terms == 0 && !ending.has_init) total = 0;
  if (ending.has_init) total = combine(WORK_FROM_BITS(ending.init), total);
#if FINISH_divide && FLOAT_WORK
  return NARROW((Quotient)total / (Quotient)ending.terms);
#elif FINISH_divide
  return NARROW((Quotient)(i64)total / (Quotient)ending.terms);
#elif FINISH_root && FLOAT_WORK
  return NARROW(sqrt(float_abs(total)));
#elif FINISH_root
  return NARROW(sqrt((f64)(i64)total));
#else
  return NARROW(total);
#endif
}
