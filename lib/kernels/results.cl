// Where a reduction's totals go: to the destination, or to scratch for the next pass.
//
//   RESULTS       the values that one output has: 2 for minmax and mean_var, and 4 if UNROUNDED
//   DENSE_RESULT  they all lie side by side, in the order of the outputs' numbers

DEFINE_LOCATE(locate_result, Results, result_axes, EACH_OUTPUT)

FUNCTION i64 result_offset(const Results* r, Index number) {
  return r->offset + (DENSE_RESULT ? (i64)number * (i64)(RESULTS * sizeof(Stored))
                                   : locate_result(r, number).destination);
}

FUNCTION Ending ending_of(const Results* r, Index number) {
  const Ending ending = {r->has_init != 0, (number & 1) != 0 ? r->init[1] : r->init[0], r->terms,
                         r->correction[0], r->correction[1]};
  return ending;
}

FUNCTION void store_finished(Outputs output, const Results* r, Index number, i64 offset,
                             State total, Ending ending) {
  UNROLL for (int which = 0; which < RESULTS; ++which) {
    *(GLOBAL Stored*)(output.values + offset + which * r->pair_stride) =
        finish(total, which, ending);
  }
#if WITH_INDICES
  *(GLOBAL i64*)(output.indices + r->indices_offset + locate_result(r, number).indices) =
      index_of(total);
#endif
}

FUNCTION void store_result(Outputs output, const Results* r, Index number, i64 offset,
                           State total) {
  store_finished(output, r, number, offset, total, ending_of(r, number));
}

// Totals lie as a dense [parts][outputs].
FUNCTION void store_total(GLOBAL u8* scratch, const Results* r, Index part, Index number,
                          State total) {
  ((GLOBAL State*)scratch)[(i64)part * r->outputs + number] = total;
}

FLIPFOLD_DEFINE_REDUCE_OVER_TEAM(totals, State, combine)
