// The integer that an exact sum's second stage counts in. It is wide enough for any sum.

#if WORK_BYTES == 8
#define FRACTION_BITS 52
#define LEAST_EXPONENT (-1074)
#else
#define FRACTION_BITS 23
#define LEAST_EXPONENT (-149)
#endif
#define SPECIAL_EXPONENT ((1 << (8 * WORK_BYTES - 1 - FRACTION_BITS)) - 1)

// Limb `i` counts multiples of 2^(32 i + LEAST_EXPONENT). A term adds under 2^33 to each.
typedef struct {
  i64 limbs[LIMBS];
  i64 infinities;  // 1 for +inf, 2 for -inf, and both for NaN.
#if FINISH_divide
  i64 count;
#endif
} WideSum;

FUNCTION void clear_sum(WideSum* sum) {
  for (int i = 0; i < LIMBS; ++i) sum->limbs[i] = 0;
  sum->infinities = 0;
#if FINISH_divide
  sum->count = 0;
#endif
}

FUNCTION void add_sum(WideSum* sum, GLOBAL const WideSum* other) {
  ROLLED for (int i = 0; i < LIMBS; ++i) sum->limbs[i] += other->limbs[i];
  sum->infinities |= other->infinities;
#if FINISH_divide
  sum->count += other->count;
#endif
}

FUNCTION void add_bits(WideSum* sum, u64 bits) {
#if FINISH_divide
  sum->count += 1;
#endif
  const i64 sign = (bits >> (8 * WORK_BYTES - 1) & 1) != 0 ? -1 : 1;
  const int exponent = (int)(bits >> FRACTION_BITS) & SPECIAL_EXPONENT;
  const u64 fraction = bits & (((u64)1 << FRACTION_BITS) - 1);
  if (exponent == SPECIAL_EXPONENT) {
    sum->infinities |= fraction != 0 ? 3 : sign > 0 ? 1 : 2;
    return;
  }
  const u32 place = exponent == 0 ? 0 : exponent - 1;
  const u64 significand = exponent == 0 ? fraction : fraction | (u64)1 << FRACTION_BITS;
  const u64 low = (u64)(u32)significand << place % 32;
  const u64 high = significand >> 32 << place % 32;
  sum->limbs[place / 32] += sign * (i64)(u32)low;
  sum->limbs[place / 32 + 1] += sign * (i64)((low >> 32) + (u32)high);
  if (WORK_BYTES == 8) sum->limbs[place / 32 + 2] += sign * (i64)(high >> 32);
}

// Leaves each limb within 2^31 of 0, so that any part of the sum has the sign of its highest limb.
FUNCTION void carry(WideSum* sum) {
  i64 carried = 0;
  ROLLED for (int i = 0; i < LIMBS; ++i) {
    const i64 limb = sum->limbs[i] + carried;
    if (limb == 0 && carried == 0) continue;
    sum->limbs[i] = (i32)(u32)limb;
    carried = (limb - sum->limbs[i]) >> 32;
  }
}

FUNCTION f64 power_of_two(int exponent) { return f64_from_bits((u64)(exponent + 1023) << 52); }

#if FINISH_divide
// Long division of a sum that has been carried, 16 bits at a time. It returns what is left over, as
// a fraction that rounds as that does: 0, or one, two or three quarters, with its sign.
FUNCTION f64 divide_by_count(WideSum* sum) {
  const i64 n = sum->count;
  i64 remainder = 0;
  ROLLED for (int i = LIMBS - 1; i >= 0; --i) {
    const i64 limb = sum->limbs[i];
    if (limb == 0 && remainder == 0) continue;
    const i64 upper = remainder * 0x10000 + (limb >> 16);
    const i64 lower = upper % n * 0x10000 + (limb & 0xffff);
    sum->limbs[i] = upper / n * 0x10000 + lower / n;
    remainder = lower % n;
  }
  carry(sum);
  const i64 twice = 2 * (remainder < 0 ? -remainder : remainder);
  const f64 size = twice == 0 ? 0 : twice < n ? 0.25 : twice == n ? 0.5 : 0.75;
  return remainder < 0 ? -size : size;
}
#endif

// `fraction` is of the unit of the lowest limb.
FUNCTION ResultBits rounded(const WideSum* sum, f64 fraction) {
  if (sum->infinities == 3) return RESULT_NAN;
  if (sum->infinities != 0)
    return to_result(f64_from_bits(EXPONENT_FIELD | (u64)(sum->infinities - 1) << 63));
  int top = LIMBS - 1;
  while (top > 2 && sum->limbs[top] == 0) --top;
  int next = top - 3;
  while (next > 0 && sum->limbs[next] == 0) --next;
  // Of the limbs below the top three, only the sign can matter.
  const f64 rest = next < 0 || sum->limbs[next] == 0 ? fraction
                   : sum->limbs[next] > 0            ? 0.25
                                                     : -0.25;

  // The top two come to 53 bits and what those lose; the rest joins that without loss.
  const f64 first = (f64)(i32)sum->limbs[top] * 0x1p64;
  const f64 second = (f64)(i32)sum->limbs[top - 1] * 0x1p32;
  const f64 high = first + second;
  const f64 low = lost_in(high, first, second) + ((f64)(i32)sum->limbs[top - 2] + rest);
  f64 head = high + low;
  // Of the two f64s about an inexact sum, the odd one rounds on as the sum itself would.
  const f64 lost = lost_in(head, high, low);
  if (RESULT_BYTES < 8 && lost != 0 && f64_to_bits(head) % 2 == 0) {
    head = f64_from_bits(f64_to_bits(head) + ((lost > 0) == (head > 0) ? 1 : -1));
  }
  const int exponent = 32 * (top - 2) + LEAST_EXPONENT;
  return to_result(head * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2));
}
