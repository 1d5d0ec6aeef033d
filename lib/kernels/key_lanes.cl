// As lanes.cl, for a GPU that compares keys of 8 or 16 bits. A lane holds its key at the top of a
// 32-bit integer, where the steps of key_of wrap as they should with no conversion between them.
//
// RANKED says that it is argmin or argmax. The bottom of a lane then holds the complement of the
// term's rank, so one maximum finds both. Ranks count a lane's terms in the order of their
// positions, and only the winner's is turned into a position.

typedef Element Input;

typedef struct {
  i32 of[LANES];
#if COMBINE_minmax
  i32 least[LANES];
#endif
} Lanes;

#define KEY_SHIFT (32 - 8 * (int)sizeof(Key))
#define AT_TOP(bits) ((u32)(bits) << KEY_SHIFT)
#define LAST_RANK 0xffff

FUNCTION i32 top_key_of(Element x, u32 flip) {
  u32 bits = AT_TOP(WORK_TO_BITS(mapped(x))) & AT_TOP(KEY_MASK);
  if (KEY_NANS != 0) bits ^= (u32)((i32)bits >> 31) & AT_TOP(KEY_SIGN - 1);
  return (i32)((bits ^ AT_TOP(flip)) - AT_TOP(KEY_NANS));
}

FUNCTION i32 greater(i32 a, i32 b) { return a > b ? a : b; }

// The lowest key at rank 0, which is right if no term beats it.
FUNCTION void clear_lane(Lanes* lanes, int i) {
  lanes->of[i] = (i32)(AT_TOP(KEY_SIGN) + LAST_RANK);
#if COMBINE_minmax
  lanes->least[i] = lanes->of[i];
#endif
}

FUNCTION void add_to_lane(Lanes* lanes, int i, Input x, Index rank) {
  i32 key = top_key_of(x, (u32)KEY_FLIP);
#if RANKED
  if (KEY_NANS != 0 && key > (i32)AT_TOP(KEY_FIRST_NAN)) key = (i32)AT_TOP(KEY_FIRST_NAN);
  key += LAST_RANK - (i32)rank;
#elif COMBINE_minmax
  lanes->least[i] = greater(lanes->least[i], top_key_of(x, (u32)~KEY_FLIP));
#endif
  lanes->of[i] = greater(lanes->of[i], key);
}

#define settle_lanes(lanes)

#if RANKED

FUNCTION int rank_of_best(const Lanes* lanes, int i) { return ~lanes->of[i] & LAST_RANK; }

FUNCTION State state_of_best(const Lanes* lanes, int i, Index position) {
  return make_state(lanes->of[i] >> KEY_SHIFT, position);
}

#else

// An output has one lane.
FUNCTION State total_of_lanes(const Lanes* lanes, int i) {
#if COMBINE_minmax
  return make_state((Key)(~lanes->least[i] >> KEY_SHIFT), (Key)(lanes->of[i] >> KEY_SHIFT));
#else
  return (Key)(lanes->of[i] >> KEY_SHIFT);
#endif
}

#endif
