// Defines `T name(T value, LOCAL T* scratch, int stride, int member, int count, int size)`, which
// combines the values of a team of threads as a tree. It keeps their order and needs no identity.
//
//   member    0   1   2   3   4
//             |__/    |__/    |
//             |______/        |
//             |______________/
//
// Every thread of the group calls it, with the same `size`, which is at least any team's `count`.
// Members below `count` have a value, and a slot at `scratch[member * stride]`; other threads touch
// nothing. Member 0 gets the result. The scratch is free again on return.
#define DEFINE_REDUCE_OVER_GROUP(name, T, combine)                                          \
  FUNCTION T name(T value, LOCAL T* scratch, int stride, int member, int count, int size) { \
    if (member < count) scratch[member * stride] = value;                                   \
    group_barrier();                                                                        \
    for (int span = 1; span < size; span *= 2) {                                            \
      if ((member & (2 * span - 1)) == 0 && member + span < count) {                        \
        value = combine(value, scratch[(member + span) * stride]);                          \
        scratch[member * stride] = value;                                                   \
      }                                                                                     \
      group_barrier();                                                                      \
    }                                                                                       \
    return value;                                                                           \
  }
