// One pass of an exact sum's second stage, for a CPU runtime or for short sums. An item is one part
// of the terms of a slot, which is up to WIDTH consecutive outputs. One thread takes it alone.

FUNCTION void fallback(GLOBAL u8* output, Inputs inputs IF_SEGMENTED(, GLOBAL const u8* offsets),
                       GLOBAL const u8* results, const Arguments* a, Index slot, Index part) {
  Index numbers[WIDTH];
  Elements elements[WIDTH];
  WideSum sums[WIDTH];
  int doubts = 0;
  const Index last = smaller(a->outputs, (slot + 1) * a->width);
  ROLLED for (Index number = slot * a->width; number < last; ++number) {
    if (!is_in_doubt(results, a, number)) continue;
    numbers[doubts] = number;
    elements[doubts] = elements_of(inputs IF_SEGMENTED(, offsets), a, number);
    clear_sum(&sums[doubts++]);
  }
  if (doubts == 0) return;

  const Index terms = elements[0].count;  // With segments, a slot is one output.
  const Index begin = a->striped != 0 ? part : part * a->part_terms;
  const Index end = a->striped != 0 ? terms : begin + smaller(a->part_terms, terms - begin);
  const Index step = a->striped != 0 ? a->parts.value : 1;
  ROLLED for (Index term = begin; term < end; term += step) {
    const Place place = locate_term(a, term);
    ROLLED for (int j = 0; j < doubts; ++j) {
      const Inputs at = moved(elements[j].at, place);
      if (a->merging != 0) {
        add_sum(&sums[j], (GLOBAL const WideSum*)at.source);
        continue;
      }
      const Element x = *(GLOBAL const Element*)at.source;
      if (is_term(x, mask_at(at, 0))) add_bits(&sums[j], WORK_TO_BITS(mapped(x)));
      carry_if_due(&sums[j], term);
    }
  }
  ROLLED for (int j = 0; j < doubts; ++j) put(output, a, part, numbers[j], &sums[j]);
}

// On a GPU an item is a whole output. A thread looks at a batch of them at once, before it takes
// any.
FUNCTION bool has_doubts(GLOBAL const u8* results, const Arguments* a, Index first, Index rounds) {
  bool found = false;
  ROLLED for (Index k = 0; k < rounds; k += BATCH) {
    UNROLL for (int b = 0; b < BATCH; ++b) {
      found |= is_in_doubt(results, a, first + smaller(k + b, rounds - 1) * BLOCK);
    }
  }
  return found;
}

// `results` is the destination, which is also `output` in the last pass.
KERNEL void run(GLOBAL u8* output, GLOBAL const u8* input, ARGUMENTS,
                GLOBAL const u8* results OTHER_ARRAYS) {
  const Arguments a = READ_ARGUMENTS;
  const Inputs inputs = INPUTS(input, a);
  const Divisor fastest = a.parts_adjacent != 0 ? a.parts : a.slots;
  FOR_EACH_GROUP(group, a.groups) {
    const Index first = group * BLOCK * a.rounds + (Index)thread_id();
    const Index rounds = stripes_before(a.items, first, a.rounds);
    if (BATCH > 1 && !has_doubts(results, &a, first, rounds)) continue;
    ROLLED for (Index k = 0; k < rounds; ++k) {
      const Index item = first + k * BLOCK;
      const Index high = divide(item, fastest);
      const Index low = item - high * fastest.value;
      fallback(output, inputs IF_SEGMENTED(, offsets), results, &a,
               a.parts_adjacent != 0 ? high : low, a.parts_adjacent != 0 ? low : high);
    }
  }
}
