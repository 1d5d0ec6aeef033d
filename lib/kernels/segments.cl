// A reduction over segments, whose work is split by terms however long each segment is.
//
// The terms lie on a line, with one more place after each segment, so that an empty one counts too.
// That line is cut into tiles of one span, and a group takes a tile of COLUMNS kept outputs:
//
//   places     a a a . b . . c c c c c c c c c c c c c . d d .
//   tiles     |---------------|---------------|---------------|
//
// A segment belongs to the tile that it starts in. If it is longer than a span, each tile that it
// crosses leaves a total of its piece in scratch, and with MERGING the first of them joins those.
// Scratch is a dense [tiles][2][kept]: the piece that comes into a tile, and the one that leaves
// it.
//
// A group's threads are ROWS rows of COLUMNS. Teams of rows take its segments side by side, and
// then all the rows take each segment that was too long for a team. A tile has at most LONG_SLOTS
// such.

#define ROWS (BLOCK / COLUMNS)
// The terms that a running total takes.
#define RUN_TERMS (512 / BATCH * BATCH)

// PoCL 3.1 sends every thread the way that the first went, if threads part just before they choose
// between two barriers. So a loop with barriers ends with one.
#if defined(__OPENCL_VERSION__) && ROWS > 1
#define REJOIN local_barrier()
#else
#define REJOIN
#endif

DEFINE_LOCATE(locate_kept, Arguments, kept_axes, INPUTS_AND_OUTPUT)
DEFINE_LOCATE(locate_term, Arguments, term_axes, EACH_INPUT)

// A thread's place in its group and in the arrays.
typedef struct {
  bool active;  // False for a thread that is left over, or whose column has no output.
  int row;
  Index tile;
  Index column;
  Index output;  // Of the column's segment 0.
  Inputs at;
  GLOBAL const u8* offsets;
  Outputs results;
  LOCAL State* scratch;
} Worker;

// Of the segments from `low` up to `high`, the first that starts at this place or after it.
FUNCTION Index first_among(const Worker* me, const Arguments* a, Index place, Index low,
                           Index high) {
  ROLLED while (low < high) {
    const Index middle = low + (high - low) / 2;
    if (offset_at(me->offsets, a, middle) + middle < place) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// The same of all of them. It is in range whatever the offsets are.
FUNCTION Index first_from(const Worker* me, const Arguments* a, Index place) {
  const Index low = place > a->terms ? smaller(place - a->terms, a->segments) : 0;
  return first_among(me, a, place, low, smaller(place, a->segments));
}

// Where a term is. With MERGING it is a piece, and they count from that of the worker's tile.
FUNCTION Inputs term_at(const Worker* me, const Arguments* a, Index first, Index i) {
#if MERGING
  Inputs at = me->at;
  at.source += ((2 * (i64)(me->tile + i) + (i == 0)) * a->kept + me->column) * (i64)sizeof(State);
  return at;
#else
  return moved(me->at, locate_term(a, first + i));
#endif
}

// Of the terms `begin`, `begin + stride`, ... below `end`, in a segment that starts at `first`.
FUNCTION State fold_terms(const Worker* me, const Arguments* a, Index first, Index begin, Index end,
                          int stride) {
  State total = IDENTITY;
  ROLLED for (Index i = begin; i < end;) {
    const bool is_first_run = i == begin;
    Lanes lanes[1];
    clear_lane(lanes, 0);
    ROLLED for (int taken = 0; taken < RUN_TERMS && i < end; taken += BATCH, i += BATCH * stride) {
      Input terms[BATCH];
      u8 flags[BATCH];
      IF_WEIGHTED(Input weights[BATCH];)
      UNROLL for (int b = 0; b < BATCH; ++b) {
        const Inputs at = term_at(me, a, first, i + b * stride < end ? i + b * stride : i);
        terms[b] = *(GLOBAL const Input*)at.source;
        flags[b] = mask_at(at, 0);
        IF_WEIGHTED(weights[b] = weight_at(at, 0);)
      }
      UNROLL for (int b = 0; b < BATCH; ++b) {
        if (i + b * stride < end && is_term(terms[b], flags[b]))
          add_to_lane(lanes, 0, terms[b] IF_WEIGHTED(, weights[b]), i + b * stride);
      }
      if (BATCH >= 4 || taken % 6 == 0) settle_lanes(lanes);
    }
    const State run = total_of_lanes(lanes, 0);
    total = is_first_run ? run : combine(total, run);
  }
  return total;
}

// A team of `size` rows takes the terms from `begin` up to `end`, and its first row gets the total.
// The whole group calls it, with one size.
FUNCTION State fold_as_team(const Worker* me, const Arguments* a, Index first, Index begin,
                            Index end, int size) {
  const int member = size == ROWS ? me->row : me->row & (size - 1);
  const int members = me->active ? (int)smaller(size, end - begin) : 0;
  const State mine = fold_terms(me, a, first, begin + member, me->active ? end : 0, size);
#if ROWS == 1
  return mine;
#else
  return totals_reduce_over_team(me->scratch + ((int)thread_id() - member * COLUMNS), mine, COLUMNS,
                                 member, members, size, COLUMNS == 1);
#endif
}

FUNCTION void put(const Worker* me, const Arguments* a, Index segment, Index length, State total) {
  const Index number = me->output + segment * a->segment_output;
  Ending ending = ending_of(&a->results, number);
  ending.terms = length;
  store_finished(me->results, &a->results, number, result_offset(&a->results, number), total,
                 ending);
}

#if MERGING

FUNCTION void join_pieces(const Worker* me, const Arguments* a) {
  const Index start = me->tile * a->span.value;
  const Index last = first_from(me, a, start + a->span.value) - 1;
  const Segment segment = segment_at(me->offsets, a, last < 0 ? 0 : last);
  const Index place = segment.first + last;
  const bool is_mine = last >= 0 && place >= start && segment.length > a->span.value;
  const Index pieces = is_mine ? divide(place + segment.length - 1, a->span) + 1 - me->tile : 0;
  const State total = fold_as_team(me, a, 0, 0, pieces, ROWS);
  if (is_mine && me->active && me->row == 0) put(me, a, last, segment.length, total);
}

#else

// Takes the segments from `first` up to `last` that a team can, and lists the others.
FUNCTION void reduce_by_teams(const Worker* me, const Arguments* a, Index first, Index last,
                              LOCAL Index* long_ones) {
  int shift = 0;
  while (last - first <= ROWS >> (shift + 1) && 2 << shift <= ROWS) ++shift;
  const int size = 1 << shift;
  const int teams = ROWS >> shift;
  const int team = me->row >> shift;
  const Index by_size = (Index)size * 64;
  const Index by_slots = (Index)1 << a->slot_shift;
  const Index longest =
      ROWS == 1 ? a->span.value : smaller(a->span.value, by_size > by_slots ? by_size : by_slots);

  // A segment that is longer than a slot is the last to start in its own. Each slot has one writer,
  // whatever the offsets are.
  ROLLED for (int i = (int)thread_id(); i < LONG_SLOTS; i += BLOCK) {
    const Index start = me->tile * a->span.value + i * by_slots;
    const Index number = first_among(me, a, start + by_slots, first, last) - 1;
    long_ones[i] = -1;
    if (number < first) continue;
    const Segment segment = segment_at(me->offsets, a, number);
    if (segment.first + number >= start && segment.length > longest) long_ones[i] = number;
  }
  REJOIN;

  ROLLED for (Index round = first; round < last; round += teams) {
    const Index number = round + team;
    const bool exists = team < teams && number < last;
    const Segment segment = segment_at(me->offsets, a, exists ? number : first);
    const bool takes = exists && segment.length <= longest;
    const State total = fold_as_team(me, a, segment.first, 0, takes ? segment.length : 0, size);
    if ((me->row & (size - 1)) == 0 && takes && me->active)
      put(me, a, number, segment.length, total);
    REJOIN;
  }
}

// All of a segment that is no longer than a span, and otherwise its piece in this tile.
FUNCTION void reduce_by_group(const Worker* me, const Arguments* a, Index number,
                              GLOBAL State* pieces) {
  const Segment segment = segment_at(me->offsets, a, number);
  const Index before = me->tile * a->span.value - (segment.first + number);
  const bool is_cut = segment.length > a->span.value;
  const Index begin = before > 0 ? smaller(before, segment.length) : 0;
  const Index end = is_cut       ? smaller(before + a->span.value, segment.length)
                    : before > 0 ? begin
                                 : segment.length;
  const State total = fold_as_team(me, a, segment.first, begin, end, ROWS);
  if (!me->active || me->row != 0 || begin >= end) return;
  if (is_cut) {
    pieces[(2 * (i64)me->tile + (before <= 0)) * a->kept + me->column] = total;
  } else {
    put(me, a, number, segment.length, total);
  }
}

FUNCTION void reduce_tile(const Worker* me, const Arguments* a, GLOBAL State* pieces,
                          LOCAL Index* long_ones) {
  const Index start = me->tile * a->span.value;
  const Index first = first_from(me, a, start);
  const Index last = first_from(me, a, start + a->span.value);
  // The last slot is for the segment that comes into the tile.
  if (thread_id() == 0) long_ones[LONG_SLOTS] = first - 1;
  reduce_by_teams(me, a, first, last, long_ones);
  local_barrier();
  ROLLED for (int i = 0; i <= LONG_SLOTS; ++i) {
    const Index number = long_ones[i];
    if (number < 0) continue;
    reduce_by_group(me, a, number, pieces);
    REJOIN;
  }
  local_barrier();
}

#endif

KERNEL void run(GLOBAL u8* RESTRICT output, GLOBAL const u8* RESTRICT input, ARGUMENTS,
                GLOBAL u8* pieces OTHER_ARRAYS) {
  const Arguments a = READ_ARGUMENTS;
  LOCAL_ARRAY State scratch[BLOCK];
  LOCAL_ARRAY Index long_ones[LONG_SLOTS + 1];
  const Inputs inputs = INPUTS(input, a);
  const Outputs results = OUTPUTS(output);
  FOR_EACH_GROUP(group, a.groups) {
    Worker me;
    me.row = (int)thread_id() / COLUMNS;
    me.tile = divide(group, a.column_groups);
    me.column = (group - me.tile * a.column_groups.value) * COLUMNS + (Index)thread_id() % COLUMNS;
    me.active = me.row < ROWS && me.column < a.kept;
    const Place kept = locate_kept(&a, me.active ? me.column : 0);
    me.output = kept.output;
    me.at = inputs;
    me.offsets = offsets;
    me.results = results;
    me.scratch = scratch;
#if MERGING
    join_pieces(&me, &a);
    REJOIN;
#else
    me.at = moved(inputs, kept);
    reduce_tile(&me, &a, (GLOBAL State*)pieces, long_ones);
#endif
  }
}
