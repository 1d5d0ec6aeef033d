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

#define SLOT_OUTPUTS (OUTER * INNER)
#define PACK (SLOT_OUTPUTS * REDUCED)

// Lanes that fit in registers need constant indices.
#if PACK <= 64
#define UNROLL_LANES UNROLL
#else
#define UNROLL_LANES
#endif

#if MERGING
typedef Total Input;
#define take(x, position) (x)
#else
typedef Element Input;
#define take lift
#endif

typedef struct ALIGNED(IN_ALIGNMENT) {
  Input elements[PACK];
} Pack;

typedef struct {
  i64 out_offset;
  i64 in_offset;
  i64 terms;    // Elements per output, over all passes.
  u64 init[2];  // For even and for odd outputs.
  Index has_init;
  Index pair_stride;
  Index outputs;
  Index slots;
  Index steps;
  Index team;         // Threads in a team.
  Index seats;        // Teams in a group.
  Index rounds;       // Slots for a thread, if it has no team.
  Index slot_groups;  // Groups that work on one part.
  Index parts;
  Index part_steps;
  Index kept_extent;             // Of the innermost kept axis, in elements.
  Index reduced_extent;          // Of the innermost reduced axis.
  Index position_step;           // Along that axis.
  Axis slot_axes[KEPT_RANK];     // `in` is in bytes, and `out` counts outputs.
  Axis step_axes[REDUCED_RANK];  // `in` is in bytes, and `out` counts logical positions.
  Axis result_axes[RESULT_RANK];
} Arguments;

DEFINE_REDUCE_OVER_GROUP(reduce_over_group, Total, combine)

FUNCTION void add_step(Lane* lanes, const Arguments* a, GLOBAL const u8* slot, Index outputs,
                       Index step) {
  const Place place = locate(a->step_axes, REDUCED_RANK, step);
  const Index count = outputs * smaller(REDUCED, a->reduced_extent - place.last * REDUCED);
#define POSITION(i) (place.out + (i) / INNER % REDUCED * a->position_step)
  if (PACK == 1 || count == PACK) {
#if PACK <= 64
    const Pack pack = *(GLOBAL const Pack*)(slot + place.in);
    const Input* const elements = pack.elements;
#else
    GLOBAL const Input* const elements = (GLOBAL const Input*)(slot + place.in);
#endif
    UNROLL_LANES for (int i = 0; i < PACK; ++i) {
      lanes[i] = combine(lanes[i], take(elements[i], POSITION(i)));
    }
  } else {  // A pack at an edge lacks its end, whichever axis the edge is on.
    GLOBAL const Input* const elements = (GLOBAL const Input*)(slot + place.in);
    UNROLL_LANES for (int i = 0; i < PACK; ++i) {
      if (i < count) lanes[i] = combine(lanes[i], take(elements[i], POSITION(i)));
    }
  }
}

// Takes the steps `first`, `first + team`, ... below `end`, and leaves a total for each output.
FUNCTION void fold_steps(Total* totals, const Arguments* a, GLOBAL const u8* slot, Index outputs,
                         Index first, Index end) {
  const Index team = TEAMS ? a->team : 1;
  Lane lanes[PACK];
  UNROLL_LANES for (int i = 0; i < PACK; ++i) lanes[i] = IDENTITY;
  for (Index tile = first; tile < end; tile += team * ITEMS) {
    const Index count = items_before(end, tile, team, ITEMS);
    FOR_EACH_ITEM(k, count) add_step(lanes, a, slot, outputs, tile + k * team);
  }
  UNROLL_LANES for (int j = 0; j < SLOT_OUTPUTS; ++j) {
    const int lane = j / INNER * (REDUCED * INNER) + j % INNER;
    totals[j] = lanes[lane];
    UNROLL_LANES for (int r = 1; r < REDUCED; ++r) {
      const Total next = lanes[lane + r * INNER];
      totals[j] = combine(totals[j], next);
    }
  }
}

FUNCTION void put(GLOBAL u8* output, const Arguments* a, Index part, Index number, Total total) {
  if (a->parts > 1) {
    ((GLOBAL Total*)output)[(i64)part * a->outputs + number] = total;
  } else {
    const i64 offset = DENSE_RESULT ? (i64)number * (i64)sizeof(Result)
                                    : locate(a->result_axes, RESULT_RANK, number).out;
    store(output + a->out_offset + offset, a->pair_stride, total, a->has_init != 0,
          (number & 1) != 0 ? a->init[1] : a->init[0], a->terms);
  }
}

KERNEL void run(GLOBAL u8* output, GLOBAL const u8* input, ARGUMENTS) {
  const Arguments a = READ_ARGUMENTS;
  const Index thread = (Index)thread_id();
  const Index part = (Index)group_id() / a.slot_groups;
  const Index first_slot = ((Index)group_id() - part * a.slot_groups) * a.seats * a.rounds;
  const Index begin = part * a.part_steps;
  const Index end = begin + smaller(a.part_steps, a.steps - begin);
  Total totals[SLOT_OUTPUTS];

#if TEAMS
  LOCAL_ARRAY Total scratch[BLOCK];
  const Index seat = MEMBERS_ADJACENT ? thread / a.team : thread % a.seats;
  const Index member = MEMBERS_ADJACENT ? thread % a.team : thread / a.seats;
  const Index stride = MEMBERS_ADJACENT ? 1 : a.seats;
  const bool seated = seat < a.seats && member < a.team && first_slot + seat < a.slots;
  const Place slot = locate(a.slot_axes, KEPT_RANK, seated ? first_slot + seat : 0);
  const Index outputs = smaller(SLOT_OUTPUTS, a.kept_extent - slot.last * SLOT_OUTPUTS);
  const Index members = seated ? smaller(a.team, end - begin) : 0;

  fold_steps(totals, &a, input + a.in_offset + slot.in, outputs, begin + member, seated ? end : 0);
  for (int j = 0; j < SLOT_OUTPUTS; ++j) {
    const Total total = reduce_over_group(totals[j], scratch + (thread - member * stride), stride,
                                          member, members, a.team);
    if (seated && member == 0 && j < outputs) put(output, &a, part, slot.out + j, total);
  }
#else
  const Index rounds = items_before(a.slots, first_slot + thread, BLOCK, a.rounds);
  FOR_EACH_ITEM(k, rounds) {
    const Place slot = locate(a.slot_axes, KEPT_RANK, first_slot + thread + k * BLOCK);
    const Index outputs = smaller(SLOT_OUTPUTS, a.kept_extent - slot.last * SLOT_OUTPUTS);
    fold_steps(totals, &a, input + a.in_offset + slot.in, outputs, begin, end);
    if (DENSE_RESULT && SLOT_OUTPUTS <= 16 && outputs == SLOT_OUTPUTS && a.parts == 1) {
      UNROLL_LANES for (int j = 0; j < SLOT_OUTPUTS; ++j)
          put(output, &a, 0, slot.out + j, totals[j]);
    } else {
      for (int j = 0; j < outputs; ++j) put(output, &a, part, slot.out + j, totals[j]);
    }
  }
#endif
}
