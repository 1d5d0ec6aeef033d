// The last group of a launch to finish merges the totals of all, which saves a second launch. The
// counter only says which group that is: the order of the merge is the same whichever it is.
//
// The kernel takes one more buffer, `tickets`: the counter, which is 0 between launches, and from
// byte TOTALS_OFFSET the totals. There are at most BLOCK outputs. With ONE_OUTPUT, the whole group
// is one team, and can use shuffles.

#if LAST_GROUP_MERGES

#define AND_TICKETS , GLOBAL u8* tickets
#define PASS_OUTPUT (tickets + TOTALS_OFFSET)
#define MERGE_BATCH (sizeof(State) > 8 ? 4 : 8)

FUNCTION void merge_if_last(Outputs output, GLOBAL u8* tickets, const Results* r) {
  LOCAL_ARRAY u32 ticket;
  LOCAL_ARRAY State scratch[BLOCK];
  const u32 last = group_count() - 1;
  local_barrier();
  if (thread_id() == 0) ticket = take_ticket((GLOBAL u32*)tickets, last);
  local_barrier();
  if (ticket != last) return;

  const TeamPosition me = team_position(r->merge_team, r->merge_teams, ONE_OUTPUT, r->outputs);
  const int team = (int)r->merge_team.value;
  const int parts = me.active ? (int)r->parts : 0;
  GLOBAL const State* const totals = (GLOBAL const State*)PASS_OUTPUT + me.team;
  State total = IDENTITY;
  ROLLED for (int first = (int)me.member; first < parts; first += MERGE_BATCH * team) {
    State batch[MERGE_BATCH];
    UNROLL for (int b = 0; b < MERGE_BATCH; ++b) {
      const int part = first + b * team;
      batch[b] = IDENTITY;
      if (part < parts) batch[b] = totals[part * (int)r->outputs];
    }
    UNROLL for (int b = 0; b < MERGE_BATCH; ++b) total = combine(total, batch[b]);
  }
  total = totals_reduce_over_team(scratch + me.leader, total, me.stride, me.member,
                                  smaller(team, parts), team, ONE_OUTPUT);
  if (me.active && me.member == 0) {
    store_result(output, r, me.team, result_offset(r, me.team), total);
  }
}

#else

#define AND_TICKETS
#define PASS_OUTPUT output

#endif
