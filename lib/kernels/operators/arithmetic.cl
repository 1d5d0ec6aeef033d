// The devices' definitions of the operators that do not compare. An operator defines:
//
//   State               a partial result: STATE_WORDS words of the type `Work`
//   Lane                what one thread accumulates in. It converts to a State
//   IDENTITY            the state of no terms. It pads lanes, so it must change no other state
//   lift(x, position)   the state of one element, which `mapped(x)` turns into a term
//   combine(a, b)       the state of the terms of both
//   finish(state, which, has_init, init, terms)
//                       result number `which` of an output, as a `Stored`. NARROW converts to that
//
// The preludes define FUNCTION, the types and `float_abs`. Of the maths library, a kernel may call
// fabs, fmin, fmax, sqrt, floor, ceil, exp and log.
//
// An operator of one word defines only `combine` and IDENTITY. The end of this file does the rest.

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

#elif COMBINE_logsumexp
typedef struct {
  Work largest;
  Work sum;  // Of exp(x - largest).
} State;
typedef State Lane;

FUNCTION State make_state(Work largest, Work sum) {
  const State state = {largest, sum};
  return state;
}

#define IDENTITY make_state(f32_from_bits(0xff800000u), 0)  // -inf
#define lift(x, position) make_state(mapped(x), 1)

FUNCTION State combine(State a, State b) {
  const bool rises = (b.largest > a.largest) | (b.largest != b.largest);
  // Equal infinities have a gap of 0, and not of NaN.
  const Work gap = a.largest == b.largest ? 0 : -float_abs(a.largest - b.largest);
  const Work scaled = (rises ? a.sum : b.sum) * exp(gap);
  return make_state(rises ? b.largest : a.largest, (rises ? b.sum : a.sum) + scaled);
}

FUNCTION Stored finish(State state, int which, bool has_init, u64 init, i64 terms) {
  return NARROW(state.largest + log(state.sum));
}

#else
#error "this operator has no definition for devices"
#endif

#if STATE_WORDS == 1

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

FUNCTION Stored finish(State total, int which, bool has_init, u64 init, i64 terms) {
  if (has_init) total = combine(WORK_FROM_BITS(init), total);
#if DIVIDE && FLOAT_WORK
  return NARROW((Quotient)total / (Quotient)terms);
#elif DIVIDE
  return NARROW((Quotient)(i64)total / (Quotient)terms);
#else
  return NARROW(total);
#endif
}

#endif
