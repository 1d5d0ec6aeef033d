// What both kernels of an exact sum's second stage share. The host cannot wait to learn whether any
// output is in doubt, so the stage always runs, and nearly always finds nothing to do. If an
// output's terms are split into several parts, their sums are merged.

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

FUNCTION i64 result_offset(const Arguments* a, Index number) {
  return a->out_offset + locate(a->result_axes, RESULT_RANK, number).out;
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
