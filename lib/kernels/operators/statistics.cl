// The devices' definitions of the operators whose state has several words. Each has the `State`,
// IDENTITY, `combine` and `finish` that arithmetic.cl lists, and for word_lanes.cl:
//
//   EACH_WORD(F)         F of each word's name. A `Lane` has the same, of the type `LaneWord`
//   empty_lane()
//   with_term(lane, x)   the lane with one more term, and with WEIGHTED its weight
//   state_of(lane)

typedef Result Stored;

// A thread takes at most 1,024 terms a lane, so sums of narrow integers fit 32 bits.
#if SMALL_TERMS && !FLOAT_WORK
typedef i32 LaneWord;
#else
typedef Work LaneWord;
#endif

#if COMBINE_weighted_add
#define EACH_WORD(F) F(sum) F(weight)
#elif COMBINE_moments
#define EACH_WORD(F) F(count) F(mean) F(rest) F(squares)
#elif COMBINE_power_sums
#define EACH_WORD(F) F(count) F(sum) F(squares)
#elif COMBINE_norm
#define EACH_WORD(F) F(small) F(middling) F(large)
#elif COMBINE_logsumexp
#define EACH_WORD(F) F(largest) F(sum)
#else
#error "this operator has no definition for devices"
#endif

#define STATE_WORD(word) Work word;
#define LANE_WORD(word) LaneWord word;
typedef struct {
  EACH_WORD(STATE_WORD)
} State;
#if MERGING
typedef State Lane;
#else
typedef struct {
  EACH_WORD(LANE_WORD)
} Lane;
#endif

#define CLEAR_WORD(word) lane.word = 0;
FUNCTION Lane empty_lane(void) {
  Lane lane;
  EACH_WORD(CLEAR_WORD)
#if COMBINE_logsumexp
  lane.largest = f32_from_bits(0xff800000u);  // -inf
#elif COMBINE_weighted_add && FLOAT_WORK
  lane.sum = -lane.sum;
#endif
  return lane;
}

#define COPY_WORD(word) state.word = lane.word;
FUNCTION State widened(Lane lane) {
  State state;
  EACH_WORD(COPY_WORD)
  return state;
}
#define IDENTITY widened(empty_lane())

#if COMBINE_weighted_add || COMBINE_power_sums || COMBINE_norm
#define ADD_WORD(word) a.word += b.word;
FUNCTION State combine(State a, State b) {
  EACH_WORD(ADD_WORD)
  return a;
}
#endif
#if !COMBINE_moments
#define state_of widened
#endif

#if COMBINE_moments || COMBINE_power_sums
#if FLOAT_WORK
typedef Work Real;
#define REAL_FROM_BITS WORK_FROM_BITS
#else
typedef f64 Real;
#define REAL_FROM_BITS f64_from_bits
#endif

FUNCTION bool is_finite(Real x) { return float_abs(x) < f32_from_bits(0x7f800000u); }

// From the sum of squared distances of `count` terms.
FUNCTION Stored finish_variance(Real count, Real mean, Real squares, int which, Ending ending) {
  const Real nan = f32_from_bits(0x7fc00000u);
  if (count == 0) mean = nan;
  if (RESULTS == 2 && which == 0) return NARROW(mean);
  const Real divisor =
      count - REAL_FROM_BITS(ending.correction) - REAL_FROM_BITS(ending.correction_rest);
  const Real variance = divisor > 0 && is_finite(mean) ? float_abs(squares) / divisor : nan;
  return NARROW(FINISH_deviation ? sqrt(variance) : variance);
}
#endif

#if COMBINE_weighted_add

#if WEIGHTED
FUNCTION Lane with_term(Lane lane, LaneWord x, Element element) {
  const LaneWord weight = BOOLEAN_WEIGHTS ? (LaneWord)(element != 0) : (LaneWord)WIDEN(element);
  lane.sum += x * weight;
  lane.weight += weight;
  return lane;
}
#else
FUNCTION Lane with_term(Lane lane, LaneWord x) {
  lane.sum += x;
  lane.weight += 1;
  return lane;
}
#endif

FUNCTION Stored finish(State total, int which, Ending ending) {
#if FINISH_divide && FLOAT_WORK
  return NARROW(total.sum / total.weight);
#elif FINISH_divide
  return NARROW((f64)(i64)total.sum / (f64)(i64)total.weight);
#else
  if (ending.has_init) return NARROW(WORK_FROM_BITS(ending.init) + total.sum);
  // A sum of nothing is +0, and not the identity.
  return NARROW(total.weight == 0 && total.sum == 0 ? (Work)0 : total.sum);
#endif
}

#elif COMBINE_moments

// A state's `mean` is rounded, and `rest` is what that lost. `squares` is of the distances from
// their sum. If a term is not finite, the mean is what their sum is, and the other two are of no
// use.
//
// A lane's `mean` is any number near its terms, and `rest` and `squares` add up distances from
// that.

#define LARGEST WORK_FROM_BITS(sizeof(Work) == 4 ? 0x7f7fffffu : 0x7fefffffffffffffu)

FUNCTION Lane with_term(Lane lane, Work x) {
  if ((lane.count == 0) & is_finite(x)) lane.mean = x;
  const Work distance = x - lane.mean;
  lane.count += 1;
  lane.rest += distance;
  lane.squares = multiply_add(distance, distance, lane.squares);
  return lane;
}

// Moves the lane's `mean` to that of its terms, before so many come that `squares` is mostly its
// error.
FUNCTION Lane settled(Lane lane) {
  const Work mean = lane.mean + lane.rest / lane.count;
  const Work shift = is_finite(mean) ? mean - lane.mean : 0;
  const Work rest = lane.rest - lane.count * shift;
  const Work excess = shift == 0 ? 0 : shift * (lane.rest + rest);
  lane.squares -= excess < LARGEST ? excess : LARGEST;
  lane.mean = is_finite(mean) ? mean : lane.mean;
  lane.rest = rest;
  return lane;
}

FUNCTION State state_of(Lane lane) {
  const Work offset = lane.rest / (lane.count > 1 ? lane.count : 1);
  const Work mean = lane.mean + offset;
  const Work excess = lane.rest * offset;
  const State state = {lane.count, mean, offset - (mean - lane.mean),
                       lane.squares - (excess < LARGEST ? excess : LARGEST)};
  return state;
}

// The update of Chan, Golub and LeVeque.
FUNCTION State combine(State a, State b) {
  const Work count = a.count + b.count;
  const Work base = a.count == 0 ? b.mean : a.mean;
  const Work gap = (b.mean - base) + (b.rest - a.rest);
  const Work step = a.count == 0 ? gap : gap * (b.count / count);
  const Work offset = a.rest + step;
  const Work mean = base + offset;
  const State both = {count, is_finite(gap) ? mean : a.mean + b.mean,
                      is_finite(gap) ? offset - (mean - base) : 0,
                      (a.squares + b.squares) + step * a.count * gap};
  return both;
}

FUNCTION Stored finish(State total, int which, Ending ending) {
  return finish_variance(total.count, total.mean, total.squares, which, ending);
}

#elif COMBINE_power_sums

FUNCTION Lane with_term(Lane lane, LaneWord x) {
  lane.count += 1;
  lane.sum += x;
  lane.squares += x * x;
  return lane;
}

// Distances from the whole number nearest to the mean have exact sums too, and little to cancel.
FUNCTION Stored finish(State total, int which, Ending ending) {
  const f64 count = (f64)(i64)total.count;
  const f64 sum = (f64)(i64)total.sum;
  const f64 mean = sum / count;
  const f64 pivot = floor(mean + 0.5);
  const f64 rest = sum - pivot * count;
  const f64 squares = (f64)(i64)total.squares - pivot * (sum + rest);
  return finish_variance(count, mean, squares - rest * (rest / count), which, ending);
}

#elif COMBINE_norm

// Blue's method. At its own scale each sum has room for 2^48 terms, and is far from subnormal.
#if WORK_BYTES == 4
#define LEAST_MIDDLING 0x1p-50f
#define MOST_MIDDLING 0x1p40f
#define SCALE 0x1p90f
#else
#define LEAST_MIDDLING 0x1p-480
#define MOST_MIDDLING 0x1p480
#define SCALE 0x1p600
#endif

FUNCTION Lane with_term(Lane lane, Work x) {
  const bool is_small = float_abs(x) < LEAST_MIDDLING;
  const bool is_large = float_abs(x) > MOST_MIDDLING;
  const Work scaled = x * (is_small ? SCALE : is_large ? 1 / SCALE : 1);
  const Work square = scaled * scaled;
  lane.small += is_small ? square : 0;
  lane.large += is_large ? square : 0;
  lane.middling += is_small | is_large ? 0 : square;
  return lane;
}

// The highest sum that has a term takes in the one below it. A NaN is in the middle one.
FUNCTION Stored finish(State total, int which, Ending ending) {
  const Work down = 1 / SCALE;
  if (total.large > 0) return NARROW(sqrt(total.large + total.middling * down * down) * SCALE);
  if (total.middling == 0) return NARROW(sqrt(total.small) * down);
  return NARROW(sqrt(total.middling + total.small * down * down));
}

#elif COMBINE_logsumexp

// `sum` is of exp(x - largest).
FUNCTION State combine(State a, State b) {
  const bool rises = (b.largest > a.largest) | (b.largest != b.largest);
  // Equal infinities have a gap of 0, and not of NaN.
  const Work gap = a.largest == b.largest ? 0 : -float_abs(a.largest - b.largest);
  const Work scaled = (rises ? a.sum : b.sum) * exp(gap);
  const State both = {rises ? b.largest : a.largest, (rises ? b.sum : a.sum) + scaled};
  return both;
}

FUNCTION Lane with_term(Lane lane, Work x) {
  const State term = {x, 1};
  const State both = combine(widened(lane), term);
  const Lane next = {both.largest, both.sum};
  return next;
}

FUNCTION Stored finish(State total, int which, Ending ending) {
  return NARROW(total.largest + log(total.sum));
}

#endif
