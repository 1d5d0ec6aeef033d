// Finding an item's place. `Index` and `UIndex` are 32 bits wide where that is enough. Nothing here
// or in a kernel divides by a number that is unknown when it is compiled.

typedef struct {
  Index value;
  UIndex magic;  // Turns a division by `value` into a multiplication.
} Divisor;

// The same for the numbers inside a tile, which are below 2^16.
typedef struct {
  i32 value;
  u32 magic;  // 2^31 over the value, rounded up.
} SmallDivisor;

// An index's offset in each operand, as in core/axes.hpp. One that its axes have no stride for is
// 0.
typedef struct {
  Index source;
  Index second;
  Index destination;
  Index output;
  Index position;
  Index mask;
  Index indices;
  Index last;  // The index along the innermost axis.
} Place;

// Granlund and Montgomery's method. `n` is not negative, so the sum cannot overflow.
FUNCTION Index divide(Index n, Divisor by) {
  const UIndex shift = 8 * sizeof(Index) - leading_zeros((UIndex)(by.value - 1));
  return (Index)((multiply_high((UIndex)n, by.magic) + (UIndex)n) >> shift);
}

// Defines `Place name(const Owner*, Index number)`, which finds the `number`th index of the owner's
// `axes` in row-major order. `strides` says which operands they step through. One axis needs no
// division.
#define DEFINE_LOCATE(name, Owner, axes, strides)                            \
  FUNCTION Place name(const Owner* owner, Index number) {                    \
    const int rank = COUNT_OF(owner->axes);                                  \
    Place place = {0, 0, 0, 0, 0, 0, 0, number};                             \
    UNROLL for (int d = rank - 1; d >= 0; --d) {                             \
      const Index outer = d > 0 ? divide(number, owner->axes[d].extent) : 0; \
      const Index index = number - outer * owner->axes[d].extent.value;      \
      strides(owner->axes[d]);                                               \
      if (d == rank - 1) place.last = index;                                 \
      number = outer;                                                        \
    }                                                                        \
    return place;                                                            \
  }
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define SOURCE(axis) place.source += index * axis.source
#define DESTINATION(axis) place.destination += index * axis.destination
#define SOURCE_AND_DESTINATION(axis) SOURCE(axis), DESTINATION(axis)
#define SOURCE_AND_SECOND(axis) SOURCE(axis), place.second += index * axis.second

FUNCTION Index smaller(Index a, Index b) { return a < b ? a : b; }

// How many of `first`, `first + BLOCK`, ... are below `end`, up to `most`.
FUNCTION Index stripes_before(Index end, Index first, Index most) {
  if (first + (most - 1) * BLOCK < end) return most;
  return first < end ? (end - first + BLOCK - 1) / BLOCK : 0;
}

// Runs a statement for each of this group's share of `groups`. The grid may be smaller than that.
#define FOR_EACH_GROUP(group, groups) \
  ROLLED for (Index group = (Index)group_id(); group < (groups); group += (Index)group_count())

// Runs a statement for each `k` below `count`, in the order that suits the device.
#if BATCH > 1
// A GPU needs several loads in flight from each thread. `took_batch` is an expression that tries to
// take the BATCH items from `k` at once. The statement gets those that it declines, and the tail.
#define FOR_EACH_ITEM(k, count, took_batch)                     \
  ROLLED for (Index k = 0, stop_ = 0; k < (count);              \
              k = stop_) if (stop_ = smaller(k + BATCH, count), \
                             stop_ < k + BATCH || !(took_batch)) ROLLED for (; k < stop_; ++k)
#elif BURST == 1
// A CPU core reads faster from several distant streams than from one, so the items are taken from
// BANDS bands in turn.
#define FOR_EACH_ITEM(k, count, took_batch)                                               \
  for (Index band_ = ((count) + BANDS - 1) / BANDS, start_ = 0; start_ < band_; ++start_) \
    for (Index k = start_; k < (BANDS == 1 ? start_ + 1 : (count)); k += band_)
#else
// The same for small items, of which each band gives BURST at a time.
#define FOR_EACH_ITEM(k, count, took_batch)                                               \
  for (Index band_ = ((count) + BANDS * BURST - 1) / (BANDS * BURST) * BURST, start_ = 0; \
       start_ < band_; start_ += BURST)                                                   \
    for (Index at_ = start_; at_ < (count); at_ += band_)                                 \
  ROLLED for (Index k = at_; k < smaller(at_ + BURST, count); ++k)
#endif

// A kernel's third parameter, whose type the host declares: see device/arguments.hpp. It is passed
// by value, unless it is past the device's limit, as it is only for ranks in the twenties.
#if ARGUMENTS_IN_MEMORY
#define ARGUMENTS GLOBAL const Arguments* passed
#define READ_ARGUMENTS (*passed)
#else
#define ARGUMENTS Arguments passed
#define READ_ARGUMENTS passed
#endif
