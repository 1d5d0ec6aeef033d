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
// folds its lanes, and the team folds its threads as a tree. A group seats several teams. If a slot
// has too many steps for one team they are split into parts, whose totals go to the next pass.
//
//   MERGING           the input is the totals of the pass before
//   DENSE_RESULT      the outputs lie side by side, in the order of their numbers
//   TEAMS             a team has more than one thread; if not, a thread takes several slots
//   MEMBERS_ADJACENT  neighbouring threads are in one team, because neighbouring packs are
//   SINGLE_STEP       a slot is one step, so a thread's batches are of slots and not of steps
//   ROW_BY_ROW        a slot is one step of short rows, whose thread has no neighbours
//   FOLDED            there is one lane per output, which saves a GPU's registers

typedef struct ALIGNED(IN_ALIGNMENT) {
  Input elements[PACK];
} Pack;

typedef struct {
  i64 out_offset;
  i64 in_offset;
  i64 ahead;    // From a pack to one that is worth prefetching.
  i64 terms;    // Elements per output, over all passes.
  u64 init[2];  // For even and for odd outputs.
  Index has_init;
  Index pair_stride;
  Index outputs;
  Index slots;
  Index steps;
  Index groups;
  Divisor team;         // Threads in a team.
  Divisor seats;        // Teams in a group.
  Divisor slot_groups;  // Groups that work on one part.
  Index rounds;         // Slots for a thread, if it has no team.
  Index parts;
  Index part_steps;
  Index kept_extent;             // Of the innermost kept axis, in elements.
  Index reduced_extent;          // Of the innermost reduced axis.
  Index position_step;           // Along that axis.
  Axis slot_axes[KEPT_RANK];     // `in` is in bytes, and `out` counts outputs.
  Axis step_axes[REDUCED_RANK];  // `in` is in bytes, and `out` counts logical positions.
  Axis result_axes[RESULT_RANK];
} Arguments;

FLIPFOLD_DEFINE_REDUCE_OVER_TEAM(totals, Total, combine)

// Adds the first `count` elements of a pack whose first has the logical position `first`.
#define ADD_ELEMENTS(lanes, elements, count, first)                          \
  UNROLL_LANES for (int i = 0; i < PACK; ++i) {                              \
    const Index position = (first) + i / INNER % REDUCED * a->position_step; \
    if (i < (count)) add_to_lane(lanes, LANE_OF(i), elements[i], position);  \
  }

// How many elements a step's pack has. One at an edge lacks its end, whichever axis the edge is on.
FUNCTION Index elements_at(const Arguments* a, Place step, Index outputs) {
  return PACK == 1 ? 1 : outputs * smaller(REDUCED, a->reduced_extent - step.last * REDUCED);
}

FUNCTION Index outputs_at(const Arguments* a, Place slot) {
  return SLOT_OUTPUTS == 1 ? 1 : smaller(SLOT_OUTPUTS, a->kept_extent - slot.last * SLOT_OUTPUTS);
}

// Adds `count` steps, `stride` apart, with every load before the first use. It declines, and adds
// none, unless all are whole packs. `count` is a constant.
FUNCTION bool add_packs(Lanes* lanes, const Arguments* a, GLOBAL const u8* slot, Index outputs,
                        Index step, Index stride, int count) {
  Place places[BATCH];
  bool whole = true;
  UNROLL for (int b = 0; b < count; ++b) {
    places[b] = locate(a->step_axes, REDUCED_RANK, step + b * stride);
    whole &= elements_at(a, places[b], outputs) == PACK;
  }
  if (!whole) return false;

#if !MERGING && !(EXACT && OUTER > 1)  // Those are slower for it.
  prefetch_lines(slot + places[0].in, a->ahead, (int)sizeof(Pack));
#endif
#if PACK <= 64
  Pack packs[BATCH];
  UNROLL for (int b = 0; b < count; ++b) {
    load_elements(packs[b], (GLOBAL const Pack*)(slot + places[b].in));
  }
  UNROLL for (int b = 0; b < count;
              ++b){ADD_ELEMENTS(lanes, packs[b].elements, PACK, places[b].out)}
#else  // Too large for registers, and never in a batch.
  ADD_ELEMENTS(lanes, ((GLOBAL const Input*)(slot + places[0].in)), PACK, places[0].out)
#endif
  return true;
}

FUNCTION void add_step(Lanes* lanes, const Arguments* a, GLOBAL const u8* slot, Index outputs,
                       Index step) {
  if (add_packs(lanes, a, slot, outputs, step, 0, 1)) return;
  const Place place = locate(a->step_axes, REDUCED_RANK, step);
  const Index count = elements_at(a, place, outputs);
  ADD_ELEMENTS(lanes, ((GLOBAL const Input*)(slot + place.in)), count, place.out)
}

FUNCTION void clear_lanes(Lanes* lanes) {
  UNROLL_LANES for (int i = 0; i < LANES; ++i) clear_lane(lanes, i);
}

FUNCTION void fold_lanes(Total* totals, const Lanes* lanes) {
  UNROLL_LANES for (int j = 0; j < SLOT_OUTPUTS; ++j) {
    totals[j] = total_of_lanes(lanes, j / INNER * (LANE_DEPTH * INNER) + j % INNER);
  }
}

// Takes the steps `first`, `first + team`, ... below `end`, and leaves a total for each output.
FUNCTION void fold_steps(Total* totals, const Arguments* a, GLOBAL const u8* slot, Index outputs,
                         Index first, Index end) {
  const Index team = TEAMS ? a->team.value : 1;
  Index left = end - first;
  if (TEAMS && left > 0) left = divide(left - 1, a->team) + 1;
  Lanes lanes[1];
  clear_lanes(lanes);
  for (Index tile = first; left > 0; left -= ITEMS, tile += team * ITEMS) {
    const Index count = smaller(left, ITEMS);
    FOR_EACH_ITEM(
        k, count,
        !SINGLE_STEP && add_packs(lanes, a, slot, outputs, tile + k * team, team, BATCH)) {
      add_step(lanes, a, slot, outputs, tile + k * team);
    }
  }
  fold_lanes(totals, lanes);
}

FUNCTION void put(GLOBAL u8* output, const Arguments* a, Index part, Index number, Total total) {
  if (!SINGLE_STEP && a->parts > 1) {
    ((GLOBAL Total*)output)[(i64)part * a->outputs + number] = total;
  } else {
    const i64 offset = DENSE_RESULT ? (i64)number * (i64)sizeof(Result)
                                    : locate(a->result_axes, RESULT_RANK, number).out;
    store(output + a->out_offset + offset, a->pair_stride, total, a->has_init != 0,
          (number & 1) != 0 ? a->init[1] : a->init[0], a->terms);
  }
}

#if TEAMS

FUNCTION void reduce_slots(GLOBAL u8* output, GLOBAL const u8* input, const Arguments* a,
                           Index part, Index first_slot, Index begin, Index end,
                           LOCAL Total* scratch) {
  const Seat me = find_seat(a->team, a->seats, MEMBERS_ADJACENT, a->slots - first_slot);
  const Place slot = locate(a->slot_axes, KEPT_RANK, me.seated ? first_slot + me.seat : 0);
  const Index outputs = outputs_at(a, slot);
  const Index members = me.seated ? smaller(a->team.value, end - begin) : 0;

  Total totals[SLOT_OUTPUTS];
  fold_steps(totals, a, input + slot.in, outputs, begin + me.member, me.seated ? end : 0);
  UNROLL_BARRIERS for (int j = 0; j < SLOT_OUTPUTS; ++j) {
    const Total total =
        totals_reduce_over_team(scratch + me.leader, totals[j], me.stride, me.member, members,
                                a->team.value, MEMBERS_ADJACENT);
    if (me.seated && me.member == 0 && j < outputs) put(output, a, part, slot.out + j, total);
  }
}

#else

FUNCTION void put_slot(GLOBAL u8* output, const Arguments* a, Index part, Place slot, Index outputs,
                       const Total* totals) {
  if (DENSE_RESULT && SLOT_OUTPUTS <= 16 && outputs == SLOT_OUTPUTS && a->parts == 1) {
    UNROLL_LANES for (int j = 0; j < SLOT_OUTPUTS; ++j) put(output, a, 0, slot.out + j, totals[j]);
  } else if (FOLDED) {  // Constant indices keep the totals in registers.
    UNROLL_LANES for (int j = 0; j < SLOT_OUTPUTS; ++j) {
      if (j < outputs) put(output, a, part, slot.out + j, totals[j]);
    }
  } else {
    for (int j = 0; j < outputs; ++j) put(output, a, part, slot.out + j, totals[j]);
  }
}

// As add_packs, for BATCH slots of a single step, BLOCK apart.
FUNCTION bool reduce_packs(GLOBAL u8* output, GLOBAL const u8* input, const Arguments* a,
                           Index first) {
  Place slots[BATCH];
  bool whole = SINGLE_STEP;
  UNROLL for (int b = 0; b < BATCH; ++b) {
    slots[b] = locate(a->slot_axes, KEPT_RANK, first + b * BLOCK);
    whole &= outputs_at(a, slots[b]) == SLOT_OUTPUTS;
  }
  if (!whole) return false;

  Pack packs[BATCH];
  UNROLL for (int b = 0; b < BATCH; ++b) {
    load_elements(packs[b], (GLOBAL const Pack*)(input + slots[b].in));
  }
  UNROLL for (int b = 0; b < BATCH; ++b) {
    Lanes lanes[1];
    Total totals[SLOT_OUTPUTS];
    clear_lanes(lanes);
    ADD_ELEMENTS(lanes, packs[b].elements, PACK, 0)
    fold_lanes(totals, lanes);
    put_slot(output, a, 0, slots[b], SLOT_OUTPUTS, totals);
  }
  return true;
}

#if ROW_BY_ROW
// A slot's rows, as the plain loop that a CPU runtime can vectorise.
FUNCTION void reduce_rows(GLOBAL u8* output, GLOBAL const u8* input, const Arguments* a,
                          Place slot) {
  GLOBAL const Input* const elements = (GLOBAL const Input*)(input + slot.in);
  GLOBAL Result* const results = (GLOBAL Result*)(output + a->out_offset) + slot.out;
  const Index outputs = outputs_at(a, slot);
  prefetch_lines(elements, a->ahead, (int)sizeof(Pack));
  prefetch_lines(results, a->ahead / REDUCED, OUTER * (int)sizeof(Result));
  for (i64 j = 0; j < outputs; ++j) {
    Lane total = IDENTITY;
    UNROLL for (int r = 0; r < REDUCED; ++r) {
      const Lane next = lift(elements[j * REDUCED + r], r * a->position_step);
      total = combine(total, next);
    }
    store((GLOBAL u8*)(results + j), 0, total, a->has_init != 0, a->init[0], a->terms);
  }
}
#endif

FUNCTION void reduce_slots(GLOBAL u8* output, GLOBAL const u8* input, const Arguments* a,
                           Index part, Index first_slot, Index begin, Index end,
                           LOCAL Total* scratch) {
  const Index first = first_slot + (Index)thread_id();
  const Index rounds = stripes_before(a->slots, first, a->rounds);
  FOR_EACH_ITEM(k, rounds, reduce_packs(output, input, a, first + k * BLOCK)) {
    const Place slot = locate(a->slot_axes, KEPT_RANK, first + k * BLOCK);
#if ROW_BY_ROW
    reduce_rows(output, input, a, slot);
#else
    const Index outputs = outputs_at(a, slot);
    Total totals[SLOT_OUTPUTS];
    fold_steps(totals, a, input + slot.in, outputs, begin, end);
    put_slot(output, a, part, slot, outputs, totals);
#endif
  }
}

#endif

// The two arrays may share a buffer, but never a byte.
KERNEL void run(GLOBAL u8* RESTRICT output, GLOBAL const u8* RESTRICT input, ARGUMENTS) {
  const Arguments a = READ_ARGUMENTS;
  LOCAL_ARRAY Total scratch[TEAMS ? BLOCK : 1];
  FOR_EACH_GROUP(group, a.groups) {
    const Index part = divide(group, a.slot_groups);
    const Index first_slot = (group - part * a.slot_groups.value) * a.seats.value * a.rounds;
    const Index begin = part * a.part_steps;
    const Index end = begin + smaller(a.part_steps, a.steps - begin);
    reduce_slots(output, input + a.in_offset, &a, part, first_slot, begin, end, scratch);
  }
}
