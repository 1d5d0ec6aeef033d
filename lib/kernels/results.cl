// Where a reduction's totals go: to the destination, or to scratch for the next pass.
//
//   RESULTS       the values that one output has: 2 for minmax, and otherwise 1
//   DENSE_RESULT  they all lie side by side, in the order of the outputs' numbers

DEFINE_LOCATE(locate_result, Results, result_axes, DESTINATION)

FUNCTION i64 result_offset(const Results* r, Index number) {
  return r->offset + (DENSE_RESULT ? (i64)number * (i64)(RESULTS * sizeof(Stored))
                                   : locate_result(r, number).destination);
}

FUNCTION Stored result_of(const Results* r, Index number, State total, int which) {
  return finish(total, which, r->has_init != 0, (number & 1) != 0 ? r->init[1] : r->init[0],
                r->terms);
}

FUNCTION void store_result(GLOBAL u8* output, const Results* r, Index number, i64 offset,
                           State total) {
  UNROLL for (int which = 0; which < RESULTS; ++which) {
    *(GLOBAL Stored*)(output + offset + which * r->pair_stride) =
        result_of(r, number, total, which);
  }
}

// Totals lie as a dense [parts][outputs].
FUNCTION void store_total(GLOBAL u8* scratch, const Results* r, Index part, Index number,
                          State total) {
  ((GLOBAL State*)scratch)[(i64)part * r->outputs + number] = total;
}

FLIPFOLD_DEFINE_REDUCE_OVER_TEAM(totals, State, combine)
