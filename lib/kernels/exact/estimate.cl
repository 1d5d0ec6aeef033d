// The first stage of an exact sum, as an operator like those in operators/.

// The sum is within twice `bound` of `high + low`. The bound stays 0 for as long as nothing is
// lost.
typedef struct {
  f64 high;
  f64 low;
  f64 bound;
#if UNROUNDED
  f64 lower;  // A third part of the sum, which only `combine` adds to.
#endif
#if FILTERS
  i64 count;
#endif
} State;

FUNCTION State make_state(f64 high, f64 low, f64 bound) {
  State total;
  total.high = high;
  total.low = low;
  total.bound = bound;
#if UNROUNDED
  total.lower = 0;
#endif
#if FILTERS
  total.count = 0;
#endif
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
#if UNROUNDED
  // What two words lose of a long sum goes to an estimate of its own.
  const f64 high = a.high + b.high;
  const State lows = add_term(add_term(make_state(a.low, a.lower, a.bound + b.bound), b.low),
                              lost_in(high, a.high, b.high));
  const State rest = add_low(lows, b.lower);
  State both = make_state(high, rest.high, rest.bound);
  both.lower = rest.low;
#else
  State both = add_low(add_term(make_state(a.high, a.low, a.bound + b.bound), b.high), b.low);
#endif
#if FILTERS
  both.count = a.count + b.count;
#endif
  return both;
}

typedef State Lane;
#define MINUS_ZERO f64_from_bits((u64)1 << 63)
#define IDENTITY make_state(MINUS_ZERO, 0, 0)

#if FILTERS
FUNCTION State lift(Element x, Index position) {
  State term = make_state(mapped(x), 0, 0);
  term.count = 1;
  return term;
}
#endif

// Each remainder is exact, so a quotient that two f64s hold keeps a bound of 0, and a tie is known
// for one.
FUNCTION State divided(State total, f64 n) {
  if (!is_finite(total.high)) return total;
  const f64 sum = total.low == 0 ? total.high : total.high + total.low;
  const f64 tail = lost_in(sum, total.high, total.low);
  const f64 quotient = sum / n;
  const f64 remainder = fma(-quotient, n, sum);
  const f64 rest = remainder + tail;
  const f64 correction = rest / n;
  const f64 error = total.bound + float_abs(lost_in(rest, remainder, tail)) +
                    float_abs(fma(-correction, n, rest));
  return make_state(quotient, correction, error == 0 ? 0 : error / n * (1 + 0x1p-50) + 0x1p-1074);
}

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

FUNCTION Stored finish(State total, int which, Ending ending) {
#if FILTERS
  ending.terms = total.count;
#endif
#if UNROUNDED
  if (which == 1 && total.bound != 0) return RESULT_DOUBT;
  return f64_to_bits(which == 0   ? total.high
                     : which == 1 ? total.low
                     : which == 2 ? total.lower
                                  : (f64)ending.terms);
#endif
  if (FINISH_divide)
    return ending.terms == 0 ? RESULT_NAN : rounded(divided(total, (f64)ending.terms));
  if (ending.has_init) return rounded(add_term(total, WORK_FROM_BITS(ending.init)));
  return (FILTERS || SEGMENTED) && ending.terms == 0 ? 0 : rounded(total);
}
