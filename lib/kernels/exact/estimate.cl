// The first stage of an exact sum, as an operator like those in operators/.

// The sum is within twice `bound` of `high + low`. The bound stays 0 for as long as nothing is
// lost.
typedef struct {
  f64 high;
  f64 low;
  f64 bound;
} State;

FUNCTION State make_state(f64 high, f64 low, f64 bound) {
  const State total = {high, low, bound};
  return total;
}

FUNCTION State add_low(State a, f64 x) {
  const f64 low = a.low + x;
  return make_state(a.high, low, a.bound + float_abs(lost_in(low, a.low, x)));
}

FUNCTION State add_term(State a, f64 x) {
  const f64 high = a.high + x;
  return add_low(make_state(high, a.low, a.bound), lost_in(high, a.high, x));
}

FUNCTION State combine(State a, State b) {
  return add_low(add_term(make_state(a.high, a.low, a.bound + b.bound), b.high), b.low);
}

typedef State Lane;
#define MINUS_ZERO f64_from_bits((u64)1 << 63)
#define IDENTITY make_state(MINUS_ZERO, 0, 0)

// The result, or RESULT_DOUBT if two numbers within the bound might round apart.
FUNCTION ResultBits rounded(State total) {
  if (total.low == 0 && total.bound == 0 && total.high == total.high) return to_result(total.high);
  const f64 sum = total.high + total.low;
  const f64 error = float_abs(lost_in(sum, total.high, total.low)) + 2 * total.bound;
#if RESULT_BYTES == 8
  // An infinity may be that of a partial sum alone.
  const f64 reach = total.bound == 0 ? 0 : error * (1 + 0x1p-50);
#else
  // No sum of f32s overflows an f64, so an infinity or a NaN is that of the terms.
  if (!is_finite(total.high)) return total.high == total.high ? to_result(total.high) : RESULT_NAN;
  const f64 reach = error == 0 ? 0 : 2 * error + float_abs(sum) * 0x1p-51;
#endif
  if (!is_finite(error)) return RESULT_DOUBT;
  const ResultBits least = to_result(sum - reach);
  return least == to_result(sum + reach) ? least : RESULT_DOUBT;
}

typedef ResultBits Stored;

FUNCTION Stored finish(State total, int which, bool has_init, u64 init, i64 terms) {
  return rounded(has_init ? add_term(total, WORK_FROM_BITS(init)) : total);
}
