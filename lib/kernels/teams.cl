// A thread's position in a group of several teams. reduce.cl explains them.

typedef struct {
  bool active;  // False for a thread that is left over, or whose team has no slot.
  Index team;
  Index member;
  Index leader;  // The thread that is member 0 of its team.
  Index stride;  // From one member's thread to the next.
} TeamPosition;

// Adjacent members make a team of a power of two, or of the whole group, as shuffles need.
FUNCTION TeamPosition team_position(Divisor team, Divisor teams_per_group, bool members_adjacent,
                                    Index slots_left) {
  const Index thread = (Index)thread_id();
  const Divisor fastest = members_adjacent ? team : teams_per_group;
  const Index high = divide(thread, fastest);
  const Index low = thread - high * fastest.value;
  TeamPosition me;
  me.team = members_adjacent ? high : low;
  me.member = members_adjacent ? low : high;
  me.stride = members_adjacent ? 1 : teams_per_group.value;
  me.leader = thread - me.member * me.stride;
  me.active = me.team < teams_per_group.value && me.member < team.value && me.team < slots_left;
  return me;
}

// Constants, where collectives.h would ask the device.
#define FLIPFOLD_GROUP_SIZE BLOCK
#define FLIPFOLD_GROUP_RANK ((int)thread_id())
