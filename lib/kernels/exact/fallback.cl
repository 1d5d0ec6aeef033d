// What both kernels of an exact sum's second stage share. The host cannot wait to learn whether any
// output is in doubt, so the stage always runs, and nearly always finds nothing to do. If an
// output's terms are split into several parts, their sums are merged.

// With segments, an output's `position` is the number of its segment.
DEFINE_LOCATE(locate_output, Arguments, kept_axes, INPUTS_AND_POSITION)
DEFINE_LOCATE(locate_term, Arguments, reduced_axes, EACH_INPUT)
DEFINE_LOCATE(locate_result, Arguments, result_axes, DESTINATION)

// The elements of one output.
typedef struct {
  Inputs at;
  Index count;
} Elements;

FUNCTION Elements elements_of(Inputs inputs IF_SEGMENTED(, GLOBAL const u8* offsets),
                              const Arguments* a, Index number) {
  const Place place = locate_output(a, number);
  Elements elements = {moved(inputs, place), a->terms};
#if SEGMENTED
  const Segment segment = segment_at(offsets, a, place.position);
  elements.at = moved(elements.at, locate_term(a, segment.first));
  elements.count = segment.length;
#endif
  return elements;
}

// Only the one part of a segment can be longer than what a limb takes before it must be carried.
FUNCTION void carry_if_due(WideSum* sum, Index taken) {
  if (SEGMENTED && taken % (1 << 24) == (1 << 24) - 1) carry(sum);
}

FUNCTION i64 result_offset(const Arguments* a, Index number) {
  return a->destination_offset + locate_result(a, number).destination;
}

FUNCTION void put_result(GLOBAL u8* output, const Arguments* a, Index number, WideSum* sum) {
  if (a->has_init != 0) add_bits(sum, (number & 1) != 0 ? a->init[1] : a->init[0]);
  carry(sum);
#if FINISH_divide
  const f64 fraction = divide_by_count(sum);
#else
  const f64 fraction = 0;
#endif
  *(GLOBAL ResultBits*)(output + result_offset(a, number)) = rounded(sum, fraction);
}

FUNCTION void put_part(GLOBAL u8* sums, const Arguments* a, Index part, Index number,
                       WideSum* sum) {
  carry(sum);
  ((GLOBAL WideSum*)sums)[(i64)part * a->outputs + number] = *sum;
}

FUNCTION void put(GLOBAL u8* output, const Arguments* a, Index part, Index number, WideSum* sum) {
  if (a->parts.value == 1) {
    put_result(output, a, number, sum);
  } else {
    put_part(output, a, part, number, sum);
  }
}

FUNCTION bool is_in_doubt(GLOBAL const u8* results, const Arguments* a, Index number) {
  return *(GLOBAL const ResultBits*)(results + result_offset(a, number)) == RESULT_DOUBT;
}
