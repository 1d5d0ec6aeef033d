// One pass of a reduction, for every kind of plan.
//
// An item is a pack of neighbouring elements, shaped [OUTER][REDUCED][INNER]. The middle axis is
// reduced and the others are kept:
//
//   rows  [1][n][1]     short rows  [n][length][1]     general  [1][1][1]
//   columns  [1][1][n]  narrow columns  [1][n][width]
//
// The outputs of one pack are a slot, and the packs of a slot are its steps. A team of threads
// takes a slot's steps in stripes, each thread into one lane per element of the pack. Then a thread
// folds its lanes, and the team folds its threads as a tree. A group has several teams. If a slot
// has too many steps for one team they are split into parts, whose totals go to the next pass.
//
//   MERGING           the input is the totals of the pass before
//   TEAMS             a team has more than one thread; if not, a thread takes several slots
//   MEMBERS_ADJACENT  neighbouring threads are in one team, because neighbouring packs are
//   SINGLE_STEP       a slot is one step, so a thread's batches are of slots and not of steps
//   ROW_BY_ROW        a slot is one step of short rows, whose thread has no neighbours
//   FOLDED            there is one lane per output, which saves a GPU's registers
//   BUNDLE            how many of a slot's outputs go up the team's tree together
//   OUT_ALIGNMENT     if not 0, a slot's results are stored as one pack, which is aligned to this

typedef struct ALIGNED(IN_ALIGNMENT) {
  Input elements[PACK];
} Pack;

DEFINE_LOCATE(locate_slot, Arguments, slot_axes, INPUTS_AND_OUTPUT)
DEFINE_LOCATE(locate_step, Arguments, step_axes, INPUTS_AND_POSITION)

// For argmin and argmax: the position of the first element of a thread's `taken`th pack, and the
// stride between positions.
#define FIRST_POSITION(place, taken) (RANKED ? (taken) * REDUCED : (place).position)
#define POSITION_STEP (RANKED ? 1 : a->position_step)

// Adds the terms among the first `count` elements of a pack. `flag` and `weight` are in terms of
// `i`.
#define ADD_SOME(lanes, elements, flag, weight, count, first)                      \
  UNROLL_LANES for (int i = 0; i < PACK; ++i) {                                    \
    const Index position = (first) + i / INNER % REDUCED * POSITION_STEP;          \
    if (i < (count) && is_term(elements[i], flag))                                 \
      add_to_lane(lanes, LANE_OF(i), elements[i] IF_WEIGHTED(, weight), position); \
  }
#define ADD_PACK(lanes, elements, sides, first) \
  ADD_SOME(lanes, elements, mask_of(sides, i), weight_of(sides, i), PACK, first)

// A lane is settled after each step that gives it several terms, and otherwise after this many.
#define STEPS_TO_SETTLE (FOLDED && REDUCED >= 4 ? 1 : 8)

// How many elements a step's pack has. A partial pack always lacks its last elements.
FUNCTION Index elements_at(const Arguments* a, Place step, Index outputs) {
  return PACK == 1 ? 1 : outputs * smaller(REDUCED, a->reduced_extent - step.last * REDUCED);
}

FUNCTION Index outputs_at(const Arguments* a, Place slot) {
  return SLOT_OUTPUTS == 1 ? 1 : smaller(SLOT_OUTPUTS, a->kept_extent - slot.last * SLOT_OUTPUTS);
}

FUNCTION void add_partial_pack(Lanes* lanes, const Arguments* a, Inputs slot, Place place,
                               Index count, Index taken) {
  const Inputs at = moved(slot, place);
  ADD_SOME(lanes, ((GLOBAL const Input*)at.source), mask_in_memory(at, i), weight_in_memory(at, i),
           count, FIRST_POSITION(place, taken))
  settle_lanes(lanes);
}

// A thread's steps are `first`, `first + team`, and so on. This adds `count` of them.
#if BATCH > 1 && !SINGLE_STEP

// A pack as the words that were loaded. Taking it apart any sooner would wait for its load.
#define PACK_WORDS ((int)(sizeof(Pack) / sizeof(LoadWord)))
typedef struct ALIGNED(IN_ALIGNMENT) {
  LoadWord elements[PACK_WORDS];
} Loaded;

typedef struct {
  Loaded packs[BATCH];
  Sides sides[BATCH];
  Index positions[BATCH];
  bool whole[BATCH];
} Batch;

// In place of a step that is past the end, or is no whole pack, it loads the slot's first.
FUNCTION void load_batch(Batch* batch, const Arguments* a, Inputs slot, Index first, Index team,
                         Index taken, Index count) {
  UNROLL for (int b = 0; b < BATCH; ++b) {
    const Place place = locate_step(a, first + (taken + b) * team);
    const bool whole =
        (taken + b < count) & (REDUCED == 1 || place.last < a->reduced_extent / REDUCED);
    Inputs at = slot;
    at.source += whole ? place.source : 0;
    IF_MASKED(at.mask += whole ? place.mask : 0;)
    IF_WEIGHTED(at.weights += whole ? place.second : 0;)
    load_elements(batch->packs[b], (GLOBAL const Loaded*)at.source);
    load_sides(&batch->sides[b], at);
    batch->positions[b] = FIRST_POSITION(place, taken + b);
    batch->whole[b] = whole;
  }
}

FUNCTION void add_batch(Lanes* lanes, const Arguments* a, const Batch* batch) {
  UNROLL for (int b = 0; b < BATCH; ++b) {
    union {
      LoadWord words[PACK_WORDS];
      Input elements[PACK];
    } both;
    UNROLL for (int w = 0; w < PACK_WORDS; ++w) both.words[w] = batch->packs[b].elements[w];
    if (batch->whole[b]) ADD_PACK(lanes, both.elements, batch->sides[b], batch->positions[b])
    if (STEPS_TO_SETTLE == 1 || b == BATCH - 1) settle_lanes(lanes);
  }
}

// A turn of the loop adds what the turn before loaded. If it did both to one batch, ptxas would
// save registers by waiting for each load before the next.
FUNCTION void add_steps(Lanes* lanes, const Arguments* a, Inputs slot, Index outputs, Index first,
                        Index team, Index count) {
  const bool whole_slot = outputs == SLOT_OUTPUTS;
  Batch batch;
  ROLLED for (Index taken = 0; whole_slot; taken += BATCH) {
    if (taken > 0) add_batch(lanes, a, &batch);
    if (taken >= count) break;
    load_batch(&batch, a, slot, first, team, taken, count);
  }
  if (whole_slot && a->reduced_extent % REDUCED == 0) return;
  ROLLED for (Index k = 0; k < count; ++k) {
    const Place place = locate_step(a, first + k * team);
    const Index elements = elements_at(a, place, outputs);
    if (elements < PACK) add_partial_pack(lanes, a, slot, place, elements, k);
  }
}

#else

FUNCTION void add_step(Lanes* lanes, const Arguments* a, Inputs slot, Index outputs, Index step,
                       Index taken) {
  const Place place = locate_step(a, step);
  const Index elements = elements_at(a, place, outputs);
  if (elements != PACK) {
    add_partial_pack(lanes, a, slot, place, elements, taken);
    return;
  }
  const Inputs at = moved(slot, place);
#if !MERGING && !(EXACT && OUTER > 1)  // Prefetching slows those down.
  prefetch_lines(at.source, a->ahead, (int)sizeof(Pack));
#endif
  Sides sides;
  load_sides(&sides, at);
#if PACK <= 64
  Pack pack;
  load_elements(pack, (GLOBAL const Pack*)at.source);
  ADD_PACK(lanes, pack.elements, sides, FIRST_POSITION(place, taken))
#else  // Too large for registers.
  ADD_PACK(lanes, ((GLOBAL const Input*)at.source), sides, FIRST_POSITION(place, taken))
#endif
}

FUNCTION void add_steps(Lanes* lanes, const Arguments* a, Inputs slot, Index outputs, Index first,
                        Index team, Index count) {
  int unsettled = 0;
  for (Index left = count, tile = first; left > 0; left -= ITEMS, tile += team * ITEMS) {
    const Index items = smaller(left, ITEMS);
    FOR_EACH_ITEM(k, items, false) {
      add_step(lanes, a, slot, outputs, tile + k * team, count - left + k);
      if (++unsettled % STEPS_TO_SETTLE == 0) settle_lanes(lanes);
    }
  }
}

#endif

FUNCTION void clear_lanes(Lanes* lanes) {
  UNROLL_LANES for (int i = 0; i < LANES; ++i) clear_lane(lanes, i);
}

FUNCTION void fold_lanes(State* totals, const Lanes* lanes, const Arguments* a, Index first,
                         Index team) {
  UNROLL_LANES for (int j = 0; j < SLOT_OUTPUTS; ++j) {
#if RANKED
    const int rank = rank_of_best(lanes, j);
    const Place place = locate_step(a, first + rank / REDUCED * team);
    totals[j] = state_of_best(lanes, j, place.position + rank % REDUCED * a->position_step);
#else
    totals[j] = total_of_lanes(lanes, j / INNER * (LANE_DEPTH * INNER) + j % INNER);
#endif
  }
}

// Takes the steps `first`, `first + team`, ... below `end`, and leaves a total for each output.
FUNCTION void fold_steps(State* totals, const Arguments* a, Inputs slot, Index outputs, Index first,
                         Index end) {
  const Index team = TEAMS ? a->team.value : 1;
  Index count = end - first;
  if (TEAMS && count > 0) count = divide(count - 1, a->team) + 1;
  Lanes lanes[1];
  clear_lanes(lanes);
  add_steps(lanes, a, slot, outputs, first, team, count);
  fold_lanes(totals, lanes, a, first, team);
}

FUNCTION void put(Outputs output, const Arguments* a, Index part, Index number, State total) {
  if (!SINGLE_STEP && a->parts > 1) {
    store_total(output.values, &a->results, part, number, total);
  } else {
    store_result(output, &a->results, number, result_offset(&a->results, number), total);
  }
}

#if OUT_ALIGNMENT
typedef struct ALIGNED(OUT_ALIGNMENT) {
  Stored elements[SLOT_OUTPUTS * RESULTS];
} ResultPack;
#endif

FUNCTION void put_slot(Outputs output, const Arguments* a, Index part, Place slot, Index outputs,
                       const State* totals) {
  if ((DENSE_RESULT || OUT_ALIGNMENT) && SLOT_OUTPUTS <= 16 && outputs == SLOT_OUTPUTS &&
      a->parts == 1) {
#if OUT_ALIGNMENT
    ResultPack pack;
    UNROLL for (int i = 0; i < SLOT_OUTPUTS * RESULTS; ++i) {
      const int j = i / RESULTS;
      pack.elements[i] = finish(totals[j], i % RESULTS, ending_of(&a->results, slot.output + j));
    }
    GLOBAL ResultPack* const to =
        (GLOBAL ResultPack*)(output.values + result_offset(&a->results, slot.output));
    store_elements(to, pack);
#else
    UNROLL_LANES for (int j = 0; j < SLOT_OUTPUTS; ++j)
        put(output, a, 0, slot.output + j, totals[j]);
#endif
  } else if (FOLDED) {  // Constant indices keep the totals in registers.
    UNROLL_LANES for (int j = 0; j < SLOT_OUTPUTS; ++j) {
      if (j < outputs) put(output, a, part, slot.output + j, totals[j]);
    }
  } else {
    for (int j = 0; j < outputs; ++j) put(output, a, part, slot.output + j, totals[j]);
  }
}

#if TEAMS

// Leaves the team's totals of BUNDLE outputs with member 0.
#if BUNDLE == 1
FUNCTION void join_team(State* totals, LOCAL State* scratch, TeamPosition me, Index members,
                        Index team) {
  totals[0] = totals_reduce_over_team(scratch + me.leader, totals[0], me.stride, me.member, members,
                                      team, MEMBERS_ADJACENT);
}
#else
// The tree of collectives.h, with a row of the scratch for each output, so that they share its
// barriers. A struct of totals would crowd into a few banks, and crashes Mesa 22.3's compiler.
FUNCTION void join_team(State* totals, LOCAL State* scratch, TeamPosition me, Index members,
                        Index team) {
  LOCAL State* const mine = scratch + thread_id();
  for (int span = 1; span < team; span *= 4) {
    if ((me.member & (span - 1)) == 0 && me.member < members) {
      UNROLL for (int j = 0; j < BUNDLE; ++j) mine[j * BLOCK] = totals[j];
    }
    local_barrier();
    const Index reach =
        (me.member & (4 * span - 1)) == 0 ? smaller(4 * span, members - me.member) : 0;
    for (int other = span; other < reach; other += span) {
      UNROLL for (int j = 0; j < BUNDLE; ++j) {
        const State next = mine[j * BLOCK + other * me.stride];
        totals[j] = combine(totals[j], next);
      }
    }
  }
  local_barrier();
}
#endif

FUNCTION void reduce_slots(Outputs output, Inputs input, const Arguments* a, Index part,
                           Index first_slot, Index begin, Index end, LOCAL State* scratch) {
  const TeamPosition me =
      team_position(a->team, a->teams_per_group, MEMBERS_ADJACENT, a->slots - first_slot);
  const Place slot = locate_slot(a, me.active ? first_slot + me.team : 0);
  const Index outputs = outputs_at(a, slot);
  const Index members = me.active ? smaller(a->team.value, end - begin) : 0;

  State totals[SLOT_OUTPUTS];
  fold_steps(totals, a, moved(input, slot), outputs, begin + me.member, me.active ? end : 0);
  UNROLL_BARRIERS for (int first = 0; first < SLOT_OUTPUTS; first += BUNDLE) {
    join_team(totals + first, scratch, me, members, a->team.value);
  }
  if (me.active && me.member == 0) put_slot(output, a, part, slot, outputs, totals);
}

#else

// Reduces BATCH slots of a single step, BLOCK apart, with every load before the first use. It
// declines, and reduces none, unless all are whole packs.
FUNCTION bool reduce_packs(Outputs output, Inputs input, const Arguments* a, Index first) {
  Place slots[BATCH];
  bool whole = SINGLE_STEP;
  UNROLL for (int b = 0; b < BATCH; ++b) {
    slots[b] = locate_slot(a, first + b * BLOCK);
    whole &= outputs_at(a, slots[b]) == SLOT_OUTPUTS;
  }
  if (!whole) return false;

  Pack packs[BATCH];
  Sides sides[BATCH];
  UNROLL for (int b = 0; b < BATCH; ++b) {
    const Inputs at = moved(input, slots[b]);
    load_elements(packs[b], (GLOBAL const Pack*)at.source);
    load_sides(&sides[b], at);
  }
  UNROLL for (int b = 0; b < BATCH; ++b) {
    Lanes lanes[1];
    State totals[SLOT_OUTPUTS];
    clear_lanes(lanes);
    ADD_PACK(lanes, packs[b].elements, sides[b], 0)
    fold_lanes(totals, lanes, a, 0, 0);
    put_slot(output, a, 0, slots[b], SLOT_OUTPUTS, totals);
  }
  return true;
}

#if ROW_BY_ROW
// A slot's rows, as the plain loop that a CPU runtime can vectorise.
FUNCTION void reduce_rows(Outputs output, Inputs input, const Arguments* a, Place slot) {
  GLOBAL const Input* const elements = (GLOBAL const Input*)(input.source + slot.source);
  GLOBAL Stored* const results = (GLOBAL Stored*)(output.values + a->results.offset) + slot.output;
  const Index outputs = outputs_at(a, slot);
  prefetch_lines(elements, a->ahead, (int)sizeof(Pack));
  prefetch_lines(results, a->ahead / REDUCED, OUTER * (int)sizeof(Result));
  for (i64 j = 0; j < outputs; ++j) {
    Lane total = IDENTITY;
    UNROLL for (int r = 0; r < REDUCED; ++r) {
      const Lane next = lift(elements[j * REDUCED + r], r * a->position_step);
      total = combine(total, next);
    }
    results[j] = finish(total, 0, ending_of(&a->results, 0));
  }
}
#endif

FUNCTION void reduce_slots(Outputs output, Inputs input, const Arguments* a, Index part,
                           Index first_slot, Index begin, Index end, LOCAL State* scratch) {
  const Index first = first_slot + (Index)thread_id();
  const Index rounds = stripes_before(a->slots, first, a->rounds);
  FOR_EACH_ITEM(k, rounds, reduce_packs(output, input, a, first + k * BLOCK)) {
    const Place slot = locate_slot(a, first + k * BLOCK);
#if ROW_BY_ROW
    reduce_rows(output, input, a, slot);
#else
    const Index outputs = outputs_at(a, slot);
    State totals[SLOT_OUTPUTS];
    fold_steps(totals, a, moved(input, slot), outputs, begin, end);
    put_slot(output, a, part, slot, outputs, totals);
#endif
  }
}

#endif

// An output may share a buffer with another array, but never a byte.
KERNEL void run(GLOBAL u8* RESTRICT output, GLOBAL const u8* RESTRICT input,
                ARGUMENTS AND_TICKETS OTHER_ARRAYS) {
  const Arguments a = READ_ARGUMENTS;
  LOCAL_ARRAY State scratch[TEAMS ? BUNDLE * BLOCK : 1];
  const Inputs inputs = INPUTS(input, a);
  const Outputs outputs = OUTPUTS(PASS_OUTPUT);
  FOR_EACH_GROUP(group, a.groups) {
    const Index part = divide(group, a.slot_groups);
    const Index first_slot =
        (group - part * a.slot_groups.value) * a.teams_per_group.value * a.rounds;
    const Index begin = part * a.part_steps;
    const Index end = begin + smaller(a.part_steps, a.steps - begin);
    reduce_slots(outputs, inputs, &a, part, first_slot, begin, end, scratch);
  }
#if LAST_GROUP_MERGES
  const Outputs results = OUTPUTS(output);
  merge_if_last(results, tickets, &a.results);
#endif
}
