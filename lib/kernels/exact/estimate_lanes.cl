// As lanes.cl, for the elements of an exact sum. Each part of a lane has an array of its own, which
// a CPU runtime can vectorise.

typedef Element Input;
#define settle_lanes(lanes)

#if WORK_BYTES == 8  // Each term goes straight into an estimate.

typedef struct {
  f64 high[LANES];
  f64 low[LANES];
  f64 bound[LANES];
} Lanes;

FUNCTION State lane_at(const Lanes* lanes, int i) {
  return make_state(lanes->high[i], lanes->low[i], lanes->bound[i]);
}

FUNCTION void set_lane(Lanes* lanes, int i, State total) {
  lanes->high[i] = total.high;
  lanes->low[i] = total.low;
  lanes->bound[i] = total.bound;
}

FUNCTION void clear_lane(Lanes* lanes, int i) { set_lane(lanes, i, IDENTITY); }

FUNCTION void add_to_lane(Lanes* lanes, int i, Input x, Index position) {
  set_lane(lanes, i, add_term(lane_at(lanes, i), mapped(x)));
}

#define BLOCK_LANES 1
#define total_of_block(lanes, first, count) lane_at(lanes, first)

#else  // The terms are added plainly, in f64. With UNROUNDED, so is what that loses.

typedef struct {
  f64 sum[LANES];
  f64 low[UNROUNDED ? LANES : 1];
  f32 magnitudes[LANES];
  u32 below_least[LANES];  // The bits of the least magnitude, less 1, so that 0 is the greatest.
} Lanes;

FUNCTION void clear_lane(Lanes* lanes, int i) {
  lanes->sum[i] = MINUS_ZERO;
  if (UNROUNDED) lanes->low[i] = 0;
  lanes->magnitudes[i] = 0;
  lanes->below_least[i] = ~0u;
}

FUNCTION u32 lesser(u32 a, u32 b) { return a < b ? a : b; }

FUNCTION void add_to_lane(Lanes* lanes, int i, Input x, Index position) {
  const f32 term = mapped(x);
  const u32 size = f32_to_bits(term) & 0x7fffffffu;
  if (UNROUNDED && !TERMS_ARE_F16)  // A lane of f16s spans 50 bits at most, and loses nothing.
    lanes->low[i] += lost_in(lanes->sum[i] + term, lanes->sum[i], term);
  lanes->sum[i] += term;
  lanes->magnitudes[i] += f32_from_bits(size);
  lanes->below_least[i] = lesser(lanes->below_least[i], size - 1);
}

// More lanes would share more of the cost of an estimate, and would lose something more often.
#define BLOCK_LANES (UNROUNDED ? 16 : 8)

// Every term, and so every partial sum, is a multiple of the least term's ulp. While the magnitudes
// come to under 2^28 times that term, 53 bits hold each partial sum. A lane takes 1,024 at most,
// so what it loses comes to under 2^-42 of them, and that is added exactly up to 2^70 times.
FUNCTION State total_of_block(const Lanes* lanes, int first, int count) {
  f64 sum = lanes->sum[first];
  f64 low = UNROUNDED ? lanes->low[first] : 0;
  f32 magnitudes = lanes->magnitudes[first];
  u32 below_least = lanes->below_least[first];
  UNROLL for (int r = 1; r < BLOCK_LANES; ++r) {
    if (r >= count) break;
    const f64 more = lanes->sum[first + r * INNER];
    if (UNROUNDED) low += lanes->low[first + r * INNER] + lost_in(sum + more, sum, more);
    sum += more;
    magnitudes += lanes->magnitudes[first + r * INNER];
    below_least = lesser(below_least, lanes->below_least[first + r * INNER]);
  }
  const bool whole = magnitudes < f32_from_bits(below_least + 1) * (UNROUNDED ? 0x1p70f : 0x1p28f);
  return make_state(sum, low, (whole ? 0 : magnitudes) * ((1024 + BLOCK_LANES) * 0x1p-53));
}

#endif

FUNCTION State total_of_lanes(const Lanes* lanes, int first) {
  State total = total_of_block(lanes, first, LANE_DEPTH);
  UNROLL_LANES for (int r = BLOCK_LANES; r < LANE_DEPTH; r += BLOCK_LANES) {
    total = combine(total, total_of_block(lanes, first + r * INNER, LANE_DEPTH - r));
  }
  return total;
}
