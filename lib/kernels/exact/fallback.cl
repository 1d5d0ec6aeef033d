// What both kernels of an exact sum's second stage share. The host cannot wait to learn whether any
// output is in doubt, so the stage always runs, and nearly always finds nothing to do. If an
// output's terms are split into several parts, their sums are merged.

DEFINE_LOCATE(locate_output, Arguments, kept_axes, SOURCE)
DEFINE_LOCATE(locate_term, Arguments, reduced_axes, SOURCE)
DEFINE_LOCATE(locate_result, Arguments, result_axes, DESTINATION)

FUNCTION i64 result_offset(const Arguments* a, Index number) {
  return a->destination_offset + locate_result(a, number).destination;
}

FUNCTION void put_result(GLOBAL u8* output, const Arguments* a, Index number, WideSum* sum) {
  if (a->has_init != 0) add_bits(sum, (number & 1) != 0 ? a->init[1] : a->init[0]);
  carry(sum);
  *(GLOBAL ResultBits*)(output + result_offset(a, number)) = rounded(sum);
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
