// Where a thread sits in a group that seats several teams. reduce.cl explains them.

typedef struct {
  bool seated;  // False for a thread that is left over, or whose seat has no slot.
  Index seat;
  Index member;
  Index leader;  // The thread that is member 0 of its team.
  Index stride;  // From one member's thread to the next.
} Seat;

// Adjacent members make a team of a power of two, or of the whole group, as shuffles need.
FUNCTION Seat find_seat(Divisor team, Divisor seats, bool members_adjacent, Index slots_left) {
  const Index thread = (Index)thread_id();
  const Divisor fastest = members_adjacent ? team : seats;
  const Index high = divide(thread, fastest);
  const Index low = thread - high * fastest.value;
  Seat me;
  me.seat = members_adjacent ? high : low;
  me.member = members_adjacent ? low : high;
  me.stride = members_adjacent ? 1 : seats.value;
  me.leader = thread - me.member * me.stride;
  me.seated = me.seat < seats.value && me.member < team.value && me.seat < slots_left;
  return me;
}

// Constants, where collectives.h would ask the device.
#define FLIPFOLD_GROUP_SIZE BLOCK
#define FLIPFOLD_GROUP_RANK ((int)thread_id())
