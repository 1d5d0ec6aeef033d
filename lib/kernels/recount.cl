// One pass of an exact sum's second stage. The host cannot wait to learn whether any output is in
// doubt, so this always runs, and nearly always finds nothing to do.
//
// An item is one part of the terms of a slot, which is up to WIDTH consecutive outputs. One thread
// takes it alone. If a slot has several parts, their sums go to a merging pass.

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
} WideSum;

typedef struct {
  i64 out_offset;
  i64 in_offset;
  u64 init[2];
  Index has_init;
  Index merging;  // The input is the sums of the pass before. One kernel serves both.
  Index outputs;
  Index terms;
  Index width;
  Index items;
  Index rounds;
  Index groups;
  Index striped;  // A slot's parts go to neighbouring threads, and take its terms in turn.
  Index parts_adjacent;
  Index part_terms;
  Divisor parts;
  Divisor slots;
  Axis kept_axes[KEPT_RANK];
  Axis reduced_axes[REDUCED_RANK];
  Axis result_axes[RESULT_RANK];
} Arguments;

FUNCTION void add_bits(WideSum* sum, u64 bits) {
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

FUNCTION ResultBits rounded(const WideSum* sum) {
  if (sum->infinities == 3) return RESULT_NAN;
  if (sum->infinities != 0)
    return to_result(f64_from_bits(EXPONENT_FIELD | (u64)(sum->infinities - 1) << 63));
  int top = LIMBS - 1;
  while (top > 2 && sum->limbs[top] == 0) --top;
  int next = top - 3;
  while (next > 0 && sum->limbs[next] == 0) --next;
  // Of the limbs below the top three, only the sign can matter.
  const f64 rest = next < 0 || sum->limbs[next] == 0 ? 0 : sum->limbs[next] > 0 ? 0.25 : -0.25;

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

FUNCTION i64 result_offset(const Arguments* a, Index number) {
  return a->out_offset + locate(a->result_axes, RESULT_RANK, number).out;
}

FUNCTION void put(GLOBAL u8* output, const Arguments* a, Index part, Index number, WideSum* sum) {
  const bool last = a->parts.value == 1;
  if (last && a->has_init != 0) add_bits(sum, (number & 1) != 0 ? a->init[1] : a->init[0]);
  carry(sum);
  if (last) {
    *(GLOBAL ResultBits*)(output + result_offset(a, number)) = rounded(sum);
  } else {
    ((GLOBAL WideSum*)output)[(i64)part * a->outputs + number] = *sum;
  }
}

FUNCTION void recount(GLOBAL u8* output, GLOBAL const u8* input, GLOBAL const u8* results,
                      const Arguments* a, Index slot, Index part) {
  Index numbers[WIDTH];
  Index offsets[WIDTH];
  WideSum sums[WIDTH];
  int doubts = 0;
  const Index last = smaller(a->outputs, (slot + 1) * a->width);
  ROLLED for (Index number = slot * a->width; number < last; ++number) {
    if (*(GLOBAL const ResultBits*)(results + result_offset(a, number)) != RESULT_DOUBT) continue;
    numbers[doubts] = number;
    offsets[doubts] = locate(a->kept_axes, KEPT_RANK, number).in;
    for (int i = 0; i < LIMBS; ++i) sums[doubts].limbs[i] = 0;
    sums[doubts++].infinities = 0;
  }
  if (doubts == 0) return;

  const Index begin = a->striped != 0 ? part : part * a->part_terms;
  const Index end = a->striped != 0 ? a->terms : begin + smaller(a->part_terms, a->terms - begin);
  const Index step = a->striped != 0 ? a->parts.value : 1;
  ROLLED for (Index term = begin; term < end; term += step) {
    GLOBAL const u8* const row = input + locate(a->reduced_axes, REDUCED_RANK, term).in;
    ROLLED for (int j = 0; j < doubts; ++j) {
      if (a->merging == 0) {
        add_bits(&sums[j], WORK_TO_BITS(mapped(*(GLOBAL const Element*)(row + offsets[j]))));
        continue;
      }
      GLOBAL const WideSum* const other = (GLOBAL const WideSum*)(row + offsets[j]);
      ROLLED for (int i = 0; i < LIMBS; ++i) sums[j].limbs[i] += other->limbs[i];
      sums[j].infinities |= other->infinities;
    }
  }
  ROLLED for (int j = 0; j < doubts; ++j) put(output, a, part, numbers[j], &sums[j]);
}

// `results` is the destination, which is also `output` in the last pass.
KERNEL void run(GLOBAL u8* output, GLOBAL const u8* input, ARGUMENTS, GLOBAL const u8* results) {
  const Arguments a = READ_ARGUMENTS;
  const Divisor fastest = a.parts_adjacent != 0 ? a.parts : a.slots;
  FOR_EACH_GROUP(group, a.groups) {
    const Index first = group * BLOCK * a.rounds + (Index)thread_id();
    const Index rounds = stripes_before(a.items, first, a.rounds);
    ROLLED for (Index k = 0; k < rounds; ++k) {
      const Index item = first + k * BLOCK;
      const Index high = divide(item, fastest);
      const Index low = item - high * fastest.value;
      recount(output, input + a.in_offset, results, &a, a.parts_adjacent != 0 ? high : low,
              a.parts_adjacent != 0 ? low : high);
    }
  }
}
