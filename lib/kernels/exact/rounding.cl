// The arithmetic of both stages of an exact sum. core/exact.hpp explains the stages, and the host
// defines its Rounding here: RESULT_NAN, RESULT_DOUBT, LEAST_NORMAL and ROUNDING_SHIFT.

#define EXPONENT_FIELD ((u64)0x7ff << 52)

FUNCTION bool is_finite(f64 x) { return (f64_to_bits(x) & EXPONENT_FIELD) != EXPONENT_FIELD; }

// Exactly what was lost when `a + b` was rounded to `sum`: Knuth's two-sum.
FUNCTION f64 lost_in(f64 sum, f64 a, f64 b) {
  const f64 taken = sum - a;
  return (a - (sum - taken)) + (b - taken);
}

// The bits of `x`, rounded once to the result type. It is not NaN.
FUNCTION ResultBits to_result(f64 x) {
#if RESULT_BYTES == 8
  return f64_to_bits(x);
#elif RESULT_BYTES == 4
  return f32_to_bits((f32)x);
#else
  const f64 size = float_abs(x);
  const f64 power = f64_from_bits(f64_to_bits(x) & EXPONENT_FIELD);
  const f64 big = (power > LEAST_NORMAL ? power : LEAST_NORMAL) * ROUNDING_SHIFT;
  return NARROW(is_finite(x) ? (size + big) - big : size) |
         (ResultBits)(f64_to_bits(x) >> 63 << 15);
#endif
}
