// Defines a function that combines the values of a team of threads as a tree. It keeps their order
// and needs no identity.
//
//   member    0   1   2   3   4
//             |__/    |__/    |
//             |______/        |
//             |______________/
//
// Every thread of the group calls it, with the same `size`, which is at least any team's `count`.
// Members below `count` have a value, and a slot at `scratch[member * stride]`; other threads touch
// nothing. Member 0 gets the result. The scratch is free again on return.
//
// `in_warps` promises that a team's members are neighbouring threads, and that it lies inside one
// warp or starts at the start of one. The tree's first levels are then shuffles.
#define DEFINE_REDUCE_OVER_GROUP(name, T, combine)                                        \
  FUNCTION T name(T value, LOCAL T* scratch, int stride, int member, int count, int size, \
                  bool in_warps) {                                                        \
    const int first_span = in_warps ? WARP : 1;                                           \
    UNROLL for (int span = 1; span < first_span; span *= 2) {                             \
      const T next = shuffle_down(value, span);                                           \
      if (takes_neighbour(member, span, count)) value = combine(value, next);             \
    }                                                                                     \
    if (first_span > 1 && size <= first_span) return value;                               \
    if (member < count && member % first_span == 0) scratch[member * stride] = value;     \
    group_barrier();                                                                      \
    for (int span = first_span; span < size; span *= 2) {                                 \
      if (takes_neighbour(member, span, count)) {                                         \
        value = combine(value, scratch[(member + span) * stride]);                        \
        scratch[member * stride] = value;                                                 \
      }                                                                                   \
      group_barrier();                                                                    \
    }                                                                                     \
    return value;                                                                         \
  }

FUNCTION bool takes_neighbour(int member, int span, int count) {
  return (member & (2 * span - 1)) == 0 && member + span < count;
}
