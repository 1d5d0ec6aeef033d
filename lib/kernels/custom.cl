// One pass of a reduction with a user's operator. Slots, steps, teams and parts are as in
// reduce.cl, but nothing here needs an identity: a total starts as its first term. And unless the
// operator is COMMUTATIVE, a team's members take runs of steps and not stripes, so that operands
// keep their order. Sharing reduce.cl would cost every built-in operator a flag for each lane.
//
// The host defines X, Y, State and Result, `lift_widened(x, y)`, `combine(a, b)` and
// `finish(total)`. With one array, it stands for both, and `lift` ignores the second.
//
//   PACK     the elements of one step, which are neighbours in both arrays
//   ACROSS   those belong to as many outputs, and not all to one; a group is then one thread
//   NARROW   they are the whole of the innermost kept axis
//   ACTIVE   the threads that take part: as many as local memory has a slot for

typedef struct ALIGNED(X_ALIGNMENT) {
  X elements[PACK];
} XPack;

typedef struct ALIGNED(Y_ALIGNMENT) {
  Y elements[PACK];
} YPack;

#define lift(x, y) lift_widened(WIDEN_X(x), WIDEN_Y(y))
#define INIT_WORDS ((sizeof(State) + 7) / 8)

DEFINE_LOCATE(locate_slot, Arguments, slot_axes, SOURCE_AND_SECOND)
DEFINE_LOCATE(locate_step, Arguments, step_axes, SOURCE_AND_SECOND)
DEFINE_LOCATE(locate_result, Arguments, result_axes, DESTINATION)

// The first elements of a slot, or of both arrays.
typedef struct {
  GLOBAL const u8* x;
  GLOBAL const u8* y;
} Start;

FUNCTION Start moved(Start start, Place by) {
  const Start next = {start.x + by.source, start.y + by.second};
  return next;
}

FUNCTION void prefetch_packs(const Arguments* a, Start at) {
  prefetch_lines(at.x, a->x_ahead, (int)sizeof(XPack));
  if (at.y == at.x) return;
  prefetch_lines(at.y, a->y_ahead, (int)sizeof(YPack));
}

FUNCTION State term_at(Start start, Index i) {
  return lift(((GLOBAL const X*)start.x)[i], ((GLOBAL const Y*)start.y)[i]);
}

// Zeros if there is no init. It also serves as the total of a thread that has no terms.
FUNCTION State init_of(const Arguments* a) {
  union {
    u64 words[INIT_WORDS];
    State total;
  } init;
  UNROLL for (int i = 0; i < INIT_WORDS; ++i) init.words[i] = a->init[i];
  return init.total;
}

FUNCTION void put(GLOBAL u8* output, const Arguments* a, Index part, Index number, State total) {
  if (a->parts > 1) {
    ((GLOBAL State*)output)[(i64)part * a->outputs + number] = total;
    return;
  }
  if (a->has_init != 0 && a->steps > 0) total = combine(init_of(a), total);
  *(GLOBAL Result*)(output + a->destination_offset + locate_result(a, number).destination) =
      finish(total);
}

#if ACROSS

FUNCTION void reduce_slot(GLOBAL u8* output, Start arrays, const Arguments* a, Index part,
                          Index number, Index begin, Index end) {
  const Place place = locate_slot(a, number);
  const Start slot = moved(arrays, place);
  const Index outputs = NARROW ? PACK : smaller(PACK, a->kept_extent - place.last * PACK);
  State totals[PACK];
  const Start top = moved(slot, locate_step(a, begin));
  for (Index j = 0; j < outputs; ++j) totals[j] = term_at(top, j);
  for (Index step = begin + 1; step < end; ++step) {
    const Start row = moved(slot, locate_step(a, step));
    prefetch_packs(a, row);
    for (Index j = 0; j < outputs; ++j) totals[j] = combine(totals[j], term_at(row, j));
  }
  const Index first =
      divide(number, a->slot_axes[COUNT_OF(a->slot_axes) - 1].extent) * a->kept_extent +
      place.last * PACK;
  for (Index j = 0; j < outputs; ++j) put(output, a, part, first + j, totals[j]);
}

#else

// As a tree: of halves, which vectorises, or else of neighbours.
FUNCTION State fold_pack(const XPack* x, const YPack* y) {
  State terms[PACK];
  UNROLL for (int i = 0; i < PACK; ++i) terms[i] = lift(x->elements[i], y->elements[i]);
  UNROLL for (int level = 1; level <= PACK_LEVELS; ++level) {
    const int pairs = PACK >> level;
    UNROLL for (int i = 0; i < PACK / 2; ++i) {
      if (i < pairs)
        terms[i] =
            combine(terms[COMMUTATIVE ? i : 2 * i], terms[COMMUTATIVE ? i + pairs : 2 * i + 1]);
    }
  }
  return terms[0];
}

FUNCTION Index elements_at(const Arguments* a, Place step) {
  return PACK == 1 ? 1 : smaller(PACK, a->reduced_extent - step.last * PACK);
}

FUNCTION void add(State* total, bool fresh, State more) {
  if (fresh) {
    *total = more;
  } else {
    *total = combine(*total, more);
  }
}

// As in reduce.cl. If `fresh`, the total has no terms yet.
FUNCTION bool add_packs(State* total, bool fresh, const Arguments* a, Start slot, Index step,
                        Index stride, int count) {
  Place places[BATCH];
  bool whole = true;
  UNROLL for (int b = 0; b < count; ++b) {
    places[b] = locate_step(a, step + b * stride);
    whole &= elements_at(a, places[b]) == PACK;
  }
  if (!whole) return false;

  prefetch_packs(a, moved(slot, places[0]));
  XPack xs[BATCH];
  YPack ys[BATCH];
  UNROLL for (int b = 0; b < count; ++b) {
    load_elements(xs[b], (GLOBAL const XPack*)(slot.x + places[b].source));
    load_elements(ys[b], (GLOBAL const YPack*)(slot.y + places[b].second));
  }
  UNROLL for (int b = 0; b < count; ++b) add(total, fresh && b == 0, fold_pack(&xs[b], &ys[b]));
  return true;
}

FUNCTION void add_step(State* total, bool fresh, const Arguments* a, Start slot, Index step) {
  if (add_packs(total, fresh, a, slot, step, 0, 1)) return;
  const Place place = locate_step(a, step);
  State rest = term_at(moved(slot, place), 0);
  ROLLED for (Index i = 1; i < elements_at(a, place); ++i) rest =
      combine(rest, term_at(moved(slot, place), i));
  add(total, fresh, rest);
}

// The fold of `count` steps, `stride` apart.
FUNCTION State fold_steps(const Arguments* a, Start slot, Index first, Index stride, Index count) {
  State total = init_of(a);
  for (Index done = 0; done < count; done += ITEMS) {
    const Index tile = first + done * stride;
    const Index items = smaller(count - done, ITEMS);
    FOR_EACH_ITEM(k, items,
                  add_packs(&total, done + k == 0, a, slot, tile + k * stride, stride, BATCH)) {
      add_step(&total, done + k == 0, a, slot, tile + k * stride);
    }
  }
  return total;
}

FUNCTION void reduce_slot(GLOBAL u8* output, Start arrays, const Arguments* a, Index part,
                          Index number, Index begin, Index end) {
  const Start slot = moved(arrays, locate_slot(a, number));
  put(output, a, part, number, fold_steps(a, slot, begin, 1, end - begin));
}

#endif

#if TEAMS

FLIPFOLD_DEFINE_REDUCE_OVER_TEAM(totals, State, combine)

FUNCTION void reduce_slots(GLOBAL u8* output, Start arrays, const Arguments* a, Index part,
                           Index first_slot, Index begin, Index end, LOCAL State* scratch) {
  const TeamPosition me =
      team_position(a->team, a->teams_per_group, MEMBERS_ADJACENT, a->slots - first_slot);
  const Index number = me.active ? first_slot + me.team : 0;
  const Start slot = moved(arrays, locate_slot(a, number));
  const Index each = divide(end - begin, a->team);
  const Index longer = end - begin - each * a->team.value;
  const Index first =
      begin + (COMMUTATIVE ? me.member : me.member * each + smaller(me.member, longer));
  const State mine = fold_steps(a, slot, first, COMMUTATIVE ? a->team.value : 1,
                                !me.active           ? 0
                                : me.member < longer ? each + 1
                                                     : each);
  const State total = totals_reduce_over_team(scratch + me.leader, mine, me.stride, me.member,
                                              me.active ? smaller(a->team.value, end - begin) : 0,
                                              a->team.value, MEMBERS_ADJACENT);
  if (me.active && me.member == 0) put(output, a, part, number, total);
}

#else

FUNCTION void reduce_slots(GLOBAL u8* output, Start arrays, const Arguments* a, Index part,
                           Index first_slot, Index begin, Index end, LOCAL State* scratch) {
  if (thread_id() >= ACTIVE) return;
  const Index last = smaller(a->slots, first_slot + ACTIVE * a->rounds);
  ROLLED for (Index number = first_slot + (Index)thread_id(); number < last; number += ACTIVE) {
    reduce_slot(output, arrays, a, part, number, begin, end);
  }
}

#endif

KERNEL void run(GLOBAL u8* RESTRICT output, GLOBAL const u8* RESTRICT x, ARGUMENTS,
                GLOBAL const u8* RESTRICT y) {
  const Arguments a = READ_ARGUMENTS;
  const Start arrays = {x + a.x_offset, y + a.y_offset};
  LOCAL_ARRAY State scratch[TEAMS ? ACTIVE : 1];
  FOR_EACH_GROUP(group, a.groups) {
    const Index part = divide(group, a.slot_groups);
    const Index first_slot =
        (group - part * a.slot_groups.value) * a.teams_per_group.value * a.rounds;
    const Index begin = part * a.part_steps;
    const Index end = begin + smaller(a.part_steps, a.steps - begin);
    reduce_slots(output, arrays, &a, part, first_slot, begin, end, scratch);
  }
}
