// One pass of an exact sum's second stage, for long sums on a GPU. A whole group takes one part of
// one output's terms, in stripes.
//
// With LAST_GROUP_MERGES, `second` is as `tickets` in last_group.cl, with a counter for each
// output. Otherwise it is the destination.

#define add_limbs(a, b) ((a) + (b))
FLIPFOLD_DEFINE_REDUCE_OVER_TEAM(limbs, i64, add_limbs)

FUNCTION i64 add_over_group(LOCAL i64* scratch, i64 value) {
  return limbs_reduce_over_team(scratch, value, 1, (int)thread_id(), BLOCK, BLOCK, true);
}

// Leaves the whole group's sum with thread 0.
FUNCTION void join_sums(WideSum* sum, LOCAL i64* scratch) {
  carry(sum);
  ROLLED for (int i = 0; i < LIMBS; ++i) sum->limbs[i] = add_over_group(scratch, sum->limbs[i]);
  // The threads that met each infinity are counted in one half of a word.
  const i64 met = add_over_group(scratch, (sum->infinities & 1) | (sum->infinities & 2) << 31);
  sum->infinities = ((u32)met != 0 ? 1 : 0) | (met >> 32 != 0 ? 2 : 0);
#if FINISH_divide
  sum->count = add_over_group(scratch, sum->count);
#endif
}

FUNCTION void count_terms(WideSum* sum, Elements elements, const Arguments* a, Index part) {
  const Index begin = part * a->part_terms;
  const Index end = begin + smaller(a->part_terms, elements.count - begin);
  Index taken = 0;
  ROLLED for (Index first = begin + (Index)thread_id(); first < end; first += BATCH * BLOCK) {
    Element batch[BATCH];
    u8 flags[BATCH];
    UNROLL for (int b = 0; b < BATCH; ++b) {
      const Index term = first + b * BLOCK < end ? first + b * BLOCK : first;
      const Inputs at = moved(elements.at, locate_term(a, term));
      batch[b] = *(GLOBAL const Element*)at.source;
      flags[b] = mask_at(at, 0);
    }
    UNROLL for (int b = 0; b < BATCH; ++b) {
      if (first + b * BLOCK < end && is_term(batch[b], flags[b]))
        add_bits(sum, WORK_TO_BITS(mapped(batch[b])));
    }
    carry_if_due(sum, taken++);
  }
}

// Of the `count` sums that one output has in a dense [parts][outputs].
FUNCTION void merge_sums(WideSum* sum, GLOBAL const u8* sums, const Arguments* a, Index number,
                         Index count) {
  ROLLED for (Index part = (Index)thread_id(); part < count; part += BLOCK) {
    add_sum(sum, (GLOBAL const WideSum*)sums + (i64)part * a->outputs + number);
  }
}

KERNEL void run(GLOBAL u8* output, GLOBAL const u8* input, ARGUMENTS,
                GLOBAL u8* second OTHER_ARRAYS) {
  const Arguments a = READ_ARGUMENTS;
  const Inputs inputs = INPUTS(input, a);
  LOCAL_ARRAY i64 scratch[BLOCK];
  FOR_EACH_GROUP(group, a.groups) {
    const Index part = divide(group, a.slots);
    const Index number = group - part * a.slots.value;
    if (!is_in_doubt(LAST_GROUP_MERGES ? output : second, &a, number)) continue;
    global_barrier();  // Every thread has read the mark before one replaces it.

    WideSum sum;
    clear_sum(&sum);
    if (a.merging != 0) {
      merge_sums(&sum, input, &a, number, a.terms);
    } else {
      count_terms(&sum, elements_of(inputs IF_SEGMENTED(, offsets), &a, number), &a, part);
    }
    join_sums(&sum, scratch);
#if LAST_GROUP_MERGES
    LOCAL_ARRAY u32 ticket;
    const u32 last = (u32)a.parts.value - 1;
    local_barrier();
    if (thread_id() == 0) {
      put_part(second + TOTALS_OFFSET, &a, part, number, &sum);
      ticket = take_ticket((GLOBAL u32*)second + number, last);
    }
    local_barrier();
    if (ticket != last) continue;
    clear_sum(&sum);
    merge_sums(&sum, second + TOTALS_OFFSET, &a, number, a.parts.value);
    join_sums(&sum, scratch);
    if (thread_id() == 0) put_result(output, &a, number, &sum);
#else
    if (thread_id() == 0) put(output, &a, part, number, &sum);
#endif
  }
}
