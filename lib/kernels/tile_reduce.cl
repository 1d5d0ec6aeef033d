// The first pass of a reduction by way of tiles, for layouts whose packs would be narrow or far
// apart: rows and columns that are short or not aligned, and results in another order.
//
// Tiles with the same outputs are a slot, and each is one of its steps. As in reduce.cl, a slot's
// steps may be split into parts, and an output has a team of threads. Within a tile an output's
// terms are lines along the axis LINE_AXIS. Members take lines in turn, and if there are more
// members than lines, several take stripes of each.
//
//   LINE_ORDER   the other reduced axes that a tile extends along
//   LINE         if not 0, the length of every line, which one member takes
//   DENSE_LINE   such a line's terms lie side by side
//   SINGLE_STEP  a slot is one tile and has no teams, so a thread may take several outputs

// The total of the terms `first`, `first + stripes`, ... of a line.
FUNCTION State fold_line(LOCAL const u8* line, const Arguments* a, const Tile* tile, int first,
                         Index position) {
  const TileAxis axis = a->tiling.axes[LINE_AXIS];
  Lanes lanes[1];
  clear_lane(lanes, 0);
#if LINE
  const Index step = axis.number;
  UNROLL for (int k = 0; k < LINE; ++k) {
    const Input x =
        *(LOCAL const Input*)(line + k * (DENSE_LINE ? (int)sizeof(Input) : axis.staged));
    if (is_term(x, 1)) add_to_lane(lanes, 0, x, RANKED ? k : position + k * step);
    if (k % 16 == 15) settle_lanes(lanes);
  }
#else
  const int stripes = a->stripes.value;
  const int count = divide_small(tile->extents[LINE_AXIS] - first + stripes - 1, a->stripes);
  const int stride = stripes * axis.staged;
  const Index step = stripes * axis.number;
  line += first * axis.staged;
  position += first * axis.number;
  UNROLL_8 for (int k = 0; k < count; ++k, line += stride) {
    const Input x = *(LOCAL const Input*)line;
    if (is_term(x, 1)) add_to_lane(lanes, 0, x, RANKED ? k : position + k * step);
    if (k % 8 == 7) settle_lanes(lanes);
  }
  if (RANKED && count == 0) return IDENTITY;
#endif
#if RANKED
  return state_of_best(lanes, 0, position + rank_of_best(lanes, 0) * step);
#else
  return total_of_lanes(lanes, 0);
#endif
}

// A member's share of the terms that one output has in the tile.
FUNCTION State fold_lines(LOCAL const u8* terms, const Arguments* a, const Tile* tile, int member) {
  if (LINE_ORDER_RANK == 0) return fold_line(terms, a, tile, member, tile->position);

  // Neighbouring members take neighbouring terms, be they in one line or in several.
  const bool lines_adjacent = LINE_AXIS < RANK - 1;
  const SmallDivisor fastest = lines_adjacent ? a->lines_at_once : a->stripes;
  const int high = divide_small(member, fastest);
  const int low = member - high * fastest.value;
  const int first_line = lines_adjacent ? low : high;
  const int stripe = lines_adjacent ? high : low;

  State total = IDENTITY;
  if (first_line >= a->lines_at_once.value || stripe >= a->stripes.value) return total;
  ROLLED for (int number = first_line; number < a->lines; number += a->lines_at_once.value) {
    const Spot line = locate_spot(&a->tiling, tile, LINE_ORDER, LINE_ORDER_RANK, false, number);
    if (!line.inside) continue;
    const State more =
        fold_line(terms + line.staged, a, tile, stripe, tile->position + line.number);
    total = combine(total, more);
  }
  return total;
}

FUNCTION Spot locate_start(const Arguments* a, const Tile* tile, int number) {
  return locate_spot(&a->tiling, tile, OUTPUT_ORDER, OUTPUT_ORDER_RANK, true, number);
}

FUNCTION void put(Outputs output, const Results* r, Index part, const Tile* tile, Spot spot,
                  State total) {
  const Index number = tile->number + spot.number;
  if (!SINGLE_STEP && r->parts > 1) {
    store_total(output.values, r, part, number, total);
  } else {
    store_result(output, r, number, r->offset + (tile->destination + spot.destination), total);
  }
}

#if SINGLE_STEP

FUNCTION void reduce_slot(Outputs output, GLOBAL const u8* input, const Arguments* a, Index slot,
                          Index part, LOCAL u8* stage, LOCAL State* scratch) {
  const Tile tile = locate_outputs(&a->tiling, slot);
  const int first = stage_tile(stage, input, &a->tiling, &tile, (int)sizeof(Input));
  local_barrier();
  const TileAxis axis = a->tiling.axes[STRETCH_AXIS];
  const int stretch = axis.starts.value;
  ROLLED for (int start = (int)thread_id(); start < (int)a->starts; start += BLOCK) {
    Spot spot = locate_start(a, &tile, start);
    int left = spot.inside ? tile.extents[STRETCH_AXIS] - spot.indices[STRETCH_AXIS] : 0;
    ROLLED for (; left > 0; left -= stretch) {
      put(output, &a->results, 0, &tile, spot,
          fold_lines(stage + first + spot.staged, a, &tile, 0));
      spot.staged += stretch * axis.staged;
      spot.destination += stretch * axis.destination;
      spot.number += stretch * axis.number;
    }
  }
  local_barrier();
}

#else

FUNCTION void reduce_slot(Outputs output, GLOBAL const u8* input, const Arguments* a, Index slot,
                          Index part, LOCAL u8* stage, LOCAL State* scratch) {
  const TeamPosition me = team_position(a->team, a->teams_per_group, MEMBERS_ADJACENT, a->starts);
  const Index begin = part * a->part_steps;
  const Index end = begin + smaller(a->part_steps, a->steps - begin);
  const Tile corner = locate_outputs(&a->tiling, slot);
  const Spot spot = locate_start(a, &corner, (int)me.team);
  const bool busy = me.active && spot.inside;

  State total = IDENTITY;
  ROLLED for (Index step = begin; step < end; ++step) {
    const Tile tile = locate_tile(&a->tiling, corner, KEPT_RANK, RANK, step);
    const int first = stage_tile(stage, input, &a->tiling, &tile, (int)sizeof(Input));
    local_barrier();
    if (busy) {
      const State more = fold_lines(stage + first + spot.staged, a, &tile, (int)me.member);
      total = combine(total, more);
    }
    local_barrier();
  }
#if TEAMS
  total = totals_reduce_over_team(scratch + me.leader, total, me.stride, me.member,
                                  busy ? a->team.value : 0, a->team.value, MEMBERS_ADJACENT);
#endif
  if (busy && me.member == 0) put(output, &a->results, part, &corner, spot, total);
}

#endif

// An output may share a buffer with another array, but never a byte.
KERNEL void run(GLOBAL u8* RESTRICT output, GLOBAL const u8* RESTRICT input,
                ARGUMENTS AND_TICKETS OTHER_ARRAYS) {
  const Arguments a = READ_ARGUMENTS;
  LOCAL_ARRAY StageChunk stage[STAGE_BYTES / 16];
  LOCAL_ARRAY State scratch[TEAMS ? BLOCK : 1];
  const Outputs outputs = OUTPUTS(PASS_OUTPUT);
  FOR_EACH_GROUP(group, a.groups) {
    const Index part = divide(group, a.slots);
    reduce_slot(outputs, input, &a, group - part * a.slots.value, part, (LOCAL u8*)stage, scratch);
  }
#if LAST_GROUP_MERGES
  const Outputs results = OUTPUTS(output);
  merge_if_last(results, tickets, &a.results);
#endif
}
