// One pass of a batch-invariant reduction. Only the device, the operator and the number of terms
// choose its tree.
//
// An output's terms, in row-major order, are cut into chunks, and a team of threads takes a chunk.
// Its members take steps of STEP terms in turn, each into LANES lanes. A thread folds its lanes by
// halves, and the team folds its threads as a tree. A lane or a thread that has no term takes no
// part, so a short row can have fewer of each and keep its tree. With MERGING, one thread takes a
// chunk of totals in order.
//
//   FAN_IN        the totals in a chunk, with MERGING
//   DENSE         an output's terms lie side by side, in every input
//   TERMS         if not 0, how many each output has. They are then one step
//   ROW_BY_ROW    such rows follow each other with no gap, and one thread takes a run of them

DEFINE_LOCATE(locate_output, Arguments, kept_axes, INPUTS_AND_POSITION)
DEFINE_LOCATE(locate_term, Arguments, term_axes, EACH_INPUT)

typedef struct ALIGNED(IN_ALIGNMENT) {
  Input elements[STEP];
} Pack;

// A CPU runtime vectorises a long step best as a loop, and is slow to compile it unrolled.
#if STEP <= 16
#define EACH_TERM UNROLL
#elif defined(WIDE_LOOP)
#define EACH_TERM WIDE_LOOP
#else
#define EACH_TERM
#endif

// As in reduce.cl.
#define STEPS_TO_SETTLE (STEP >= 4 * LANES ? 1 : 8)

// Where term `first + i` is. A constant `i` then becomes a constant offset.
FUNCTION Inputs term_at(const Arguments* a, Inputs at, Index first, int i) {
#if DENSE
  at.source = at.source + (i64)first * (i64)sizeof(Input) + i * (int)sizeof(Input);
  IF_MASKED(at.mask = at.mask + first + i;)
  IF_WEIGHTED(at.weights = at.weights + (i64)first * (i64)sizeof(Input) + i * (int)sizeof(Input);)
  return at;
#else
  return moved(at, locate_term(a, first + i));
#endif
}

FUNCTION void add_element(Lanes* lanes, int i, Input x, Inputs at) {
  if (is_term(x, mask_at(at, 0)))
    add_to_lane(lanes, LANES == 1 ? 0 : i, x IF_WEIGHTED(, weight_at(at, 0)), 0);
}

FUNCTION void load_step(Pack* pack, const Arguments* a, Inputs at, Index first) {
#if DENSE
  load_elements((*pack), (GLOBAL const Pack*)term_at(a, at, first, 0).source);
#else
  UNROLL for (int i = 0; i < STEP; ++i) {
    pack->elements[i] = *(GLOBAL const Input*)term_at(a, at, first, i).source;
  }
#endif
}

FUNCTION State fold_lanes(const Lanes* lanes, int used) {
  State totals[LANES];
  for (int i = 0; i < used; ++i) totals[i] = total_of_lanes(lanes, i);
  UNROLL for (int span = LANES / 2; span > 0; span /= 2) {
    const int pairs = used - span < span ? used - span : span;
    for (int i = 0; i < pairs; ++i) totals[i] = combine(totals[i], totals[i + span]);
  }
  return totals[0];
}

// Takes the steps that start at `first`, `first + stride`, ... below `end`.
FUNCTION State fold_steps(const Arguments* a, Inputs at, Index first, Index end, Index stride) {
  const int used = LANES == 1 || end <= first ? 1 : (int)smaller(LANES, end - first);
  Lanes lanes[1];
  EACH_TERM for (int i = 0; i < LANES; ++i) clear_lane(lanes, i);
  int steps = 0;
  ROLLED for (; first + (BATCH - 1) * stride + STEP <= end; first += BATCH * stride) {
    if (DENSE) prefetch_lines(term_at(a, at, first, 0).source, a->ahead, (int)sizeof(Pack));
    Pack packs[BATCH];
    UNROLL for (int b = 0; BATCH > 1 && b < BATCH; ++b)
        load_step(&packs[b], a, at, first + b * stride);
    UNROLL for (int b = 0; b < BATCH; ++b) {
      EACH_TERM for (int i = 0; i < STEP; ++i) {
        const Inputs term = term_at(a, at, first + b * stride, i);
        add_element(lanes, i, BATCH > 1 ? packs[b].elements[i] : *(GLOBAL const Input*)term.source,
                    term);
      }
      if (++steps % STEPS_TO_SETTLE == 0) settle_lanes(lanes);
    }
  }
  ROLLED for (; first < end; first += stride) {
    if (DENSE) prefetch_lines(term_at(a, at, first, 0).source, a->ahead, (int)sizeof(Pack));
    const int count = (int)smaller(STEP, end - first);
    for (int i = 0; i < count; ++i) {
      const Inputs term = term_at(a, at, first, i);
      add_element(lanes, i, *(GLOBAL const Input*)term.source, term);
    }
    if (++steps % STEPS_TO_SETTLE == 0) settle_lanes(lanes);
  }
  return used == LANES ? fold_lanes(lanes, LANES) : fold_lanes(lanes, used);
}

#if TERMS
FUNCTION State fold_short_row(const Arguments* a, Inputs at) {
  Lanes lanes[1];
  UNROLL for (int i = 0; i < TERMS; ++i) {
    const Inputs term = term_at(a, at, 0, i);
    clear_lane(lanes, i);
    add_element(lanes, i, *(GLOBAL const Input*)term.source, term);
  }
  return fold_lanes(lanes, TERMS);
}
#endif

// Member 0 gets the total. With TEAMS, the whole group calls it.
FUNCTION State fold_chunk(const Arguments* a, Inputs at, Index first, Index count, TeamPosition me,
                          LOCAL State* scratch) {
#if TEAMS
  if (!me.active) count = 0;
  const Index team = a->team.value;
  const State mine = fold_steps(a, at, first + me.member * STEP, first + count, team * STEP);
  return totals_reduce_over_team(scratch + me.leader, mine, 1, me.member,
                                 smaller(team, (count + STEP - 1) / STEP), team, true);
#else
  return fold_steps(a, at, first, first + count, STEP);
#endif
}

#if SEGMENTED
// The host does not know how long a segment is, so one team takes all of it, and merges its chunks
// as further passes would.
FUNCTION State fold_segment(const Arguments* a, Inputs at, Segment segment, TeamPosition me,
                            LOCAL State* scratch) {
  const Index size = a->chunk_terms.value;
  const Index chunks = segment.length == 0 ? 1 : divide(segment.length - 1, a->chunk_terms) + 1;
  State levels[8];
  State total = IDENTITY;
  ROLLED for (Index chunk = 0; chunk < chunks; ++chunk) {
    total = fold_chunk(a, at, segment.first + chunk * size,
                       smaller(size, segment.length - chunk * size), me, scratch);
    Index number = chunk;
    Index last = chunks - 1;
    ROLLED for (int level = 0; last > 0; ++level, number /= FAN_IN, last /= FAN_IN) {
      if (number % FAN_IN == 0) levels[level] = IDENTITY;
      total = levels[level] = combine(levels[level], total);
      if (number % FAN_IN != FAN_IN - 1 && number != last) break;
    }
  }
  return total;
}
#endif

// An item is one chunk of one output. Neighbouring items are neighbours in memory.
FUNCTION void reduce_item(Outputs results, Inputs inputs IF_SEGMENTED(, GLOBAL const u8* offsets),
                          const Arguments* a, Index item, TeamPosition me, LOCAL State* scratch) {
  const Divisor fastest = DENSE ? a->chunks : a->outputs;
  const Index high = divide(item, fastest);
  const Index low = item - high * fastest.value;
  const Index number = TERMS ? item : DENSE ? high : low;
  const Index chunk = DENSE ? low : high;
  const Place place = locate_output(a, number);
  const Inputs at = moved(inputs, place);
  Ending ending = ending_of(&a->results, number);
#if SEGMENTED
  const Segment segment = segment_at(offsets, a, place.position);
  const State total = fold_segment(a, at, segment, me, scratch);
  ending.terms = segment.length;
#elif TERMS
  if (DENSE) prefetch_lines(at.source, a->ahead, TERMS * (int)sizeof(Input));
  const State total = fold_short_row(a, at);
#else
  const Index first = chunk * a->chunk_terms.value;
  const Index count = smaller(a->chunk_terms.value, a->terms - first);
  const State total = fold_chunk(a, at, first, count, me, scratch);
#endif
  if (TEAMS && (!me.active || me.member != 0)) return;
  if (!TERMS && a->chunks.value > 1) {
    store_total(results.values, &a->results, chunk, number, total);
  } else {
    store_finished(results, &a->results, number, result_offset(&a->results, number), total, ending);
  }
}

#if ROW_BY_ROW
// As the plain loop that a CPU runtime can vectorise.
FUNCTION void reduce_rows(Outputs output, Inputs inputs, const Arguments* a, i64 first, i64 end) {
  GLOBAL Stored* const results = (GLOBAL Stored*)(output.values + a->results.offset);
  const int row_bytes = TERMS * (int)sizeof(Input);
  for (; first < end; first += 64) {
    prefetch_lines(inputs.source + first * row_bytes, a->ahead, 64 * row_bytes);
    prefetch_lines(results + first, a->ahead / TERMS, 64 * (int)sizeof(Stored));
    for (i64 j = first; j < (first + 64 < end ? first + 64 : end); ++j) {
      const Inputs row = {inputs.source + j * row_bytes};
      results[j] = finish(fold_short_row(a, row), 0, ending_of(&a->results, 0));
    }
  }
}
#endif

KERNEL void run(GLOBAL u8* RESTRICT output, GLOBAL const u8* RESTRICT input,
                ARGUMENTS OTHER_ARRAYS) {
  const Arguments a = READ_ARGUMENTS;
  LOCAL_ARRAY State scratch[TEAMS ? BLOCK : 1];
  const Inputs inputs = INPUTS(input, a);
  const Outputs results = OUTPUTS(output);
  FOR_EACH_GROUP(group, a.groups) {
    const Index first = group * a.teams_per_group.value * a.rounds;
    const TeamPosition me = team_position(a.team, a.teams_per_group, true, a.items - first);
#if TEAMS
    reduce_item(results, inputs IF_SEGMENTED(, offsets), &a, first + (me.active ? me.team : 0), me,
                scratch);
#ifdef __OPENCL_VERSION__
    local_barrier();  // For PoCL 3.1, as in segments.cl.
#endif
#elif ROW_BY_ROW
    reduce_rows(results, inputs, &a, first, smaller(first + a.rounds, a.items));
#else
    const Index mine = first + (Index)thread_id();
    const Index rounds = stripes_before(a.items, mine, a.rounds);
    for (Index k = 0; k < rounds; ++k)
      reduce_item(results, inputs IF_SEGMENTED(, offsets), &a, mine + k * BLOCK, me, scratch);
#endif
  }
}
