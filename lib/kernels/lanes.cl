// A thread's accumulators, as what reduce.cl asks of them. Each file whose name ends as this
// one's does has another kind.

#if MERGING
typedef State Input;
#define take(x, position) (x)
#else
typedef Element Input;
#define take lift
#endif

typedef struct {
  Lane of[LANES];
} Lanes;

FUNCTION void clear_lane(Lanes* lanes, int i) { lanes->of[i] = IDENTITY; }

FUNCTION void add_to_lane(Lanes* lanes, int i, Input x, Index position) {
  lanes->of[i] = combine(lanes->of[i], take(x, position));
}

// Called between every few terms of a lane.
#define settle_lanes(lanes)

// The total of the output whose first lane is `first`.
FUNCTION State total_of_lanes(const Lanes* lanes, int first) {
  State total = lanes->of[first];
  UNROLL_LANES for (int r = 1; r < LANE_DEPTH; ++r) {
    const State next = lanes->of[first + r * INNER];
    total = combine(total, next);
  }
  return total;
}
