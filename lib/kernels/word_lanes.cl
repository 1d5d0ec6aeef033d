// As lanes.cl, for the elements of an operator in statistics.cl. Each word of a lane has an array
// of its own, which a CPU runtime can vectorise.

typedef Element Input;

#define DECLARE_WORDS(word) LaneWord word[LANES];
#define GET_WORD(word) lane.word = lanes->word[i];
#define SET_WORD(word) lanes->word[i] = lane.word;

typedef struct {
  EACH_WORD(DECLARE_WORDS)
} Lanes;

FUNCTION Lane lane_at(const Lanes* lanes, int i) {
  Lane lane;
  EACH_WORD(GET_WORD)
  return lane;
}

FUNCTION void set_lane(Lanes* lanes, int i, Lane lane){EACH_WORD(SET_WORD)}

FUNCTION void clear_lane(Lanes* lanes, int i) {
  set_lane(lanes, i, empty_lane());
}

FUNCTION void add_to_lane(Lanes* lanes, int i, Input x IF_WEIGHTED(, Input weight),
                          Index position) {
  set_lane(lanes, i, with_term(lane_at(lanes, i), (LaneWord)mapped(x) IF_WEIGHTED(, weight)));
}

FUNCTION void settle_lanes(Lanes* lanes) {
#if COMBINE_moments
  UNROLL_LANES for (int i = 0; i < LANES; ++i) set_lane(lanes, i, settled(lane_at(lanes, i)));
#endif
}

FUNCTION State total_of_lanes(const Lanes* lanes, int first) {
  State total = state_of(lane_at(lanes, first));
  ROLLED for (int r = 1; r < LANE_DEPTH; ++r) {
    total = combine(total, state_of(lane_at(lanes, first + r * INNER)));
  }
  return total;
}
