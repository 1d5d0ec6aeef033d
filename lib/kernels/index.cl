// Finding an item's place. `Index` and `UIndex` are 32 bits wide where that is enough.

typedef struct {
  Index extent;
  UIndex magic;  // Turns a division by `extent` into a multiplication.
  Index in;
  Index out;
} Axis;

typedef struct {
  Index in;
  Index out;
  Index last;  // The index along the innermost axis.
} Place;

// Granlund and Montgomery's method. `n` is not negative, so the sum cannot overflow.
FUNCTION Index divide_by_extent(Index n, Axis axis) {
  const UIndex shift = 8 * sizeof(Index) - leading_zeros((UIndex)(axis.extent - 1));
  return (Index)((multiply_high((UIndex)n, axis.magic) + (UIndex)n) >> shift);
}

// The `number`th position, in row-major order. `rank` is a constant, and one axis costs nothing.
FUNCTION Place locate(const Axis* axes, int rank, Index number) {
  Place place = {0, 0, number};
  UNROLL for (int d = rank - 1; d >= 0; --d) {
    const Index outer = d > 0 ? divide_by_extent(number, axes[d]) : 0;
    const Index index = number - outer * axes[d].extent;
    place.in += index * axes[d].in;
    place.out += index * axes[d].out;
    if (d == rank - 1) place.last = index;
    number = outer;
  }
  return place;
}

FUNCTION Index smaller(Index a, Index b) { return a < b ? a : b; }

// How many of `first`, `first + stride`, ... are below `end`, up to `most`.
FUNCTION Index items_before(Index end, Index first, Index stride, Index most) {
  if (first + (most - 1) * stride < end) return most;
  return first < end ? (end - first + stride - 1) / stride : 0;
}

// Runs a statement for each `k` below `count`. A CPU core reads faster from several distant
// streams than from one, so the items are taken from BANDS bands in turn.
#define FOR_EACH_ITEM(k, count)                                                           \
  for (Index band_ = ((count) + BANDS - 1) / BANDS, start_ = 0; start_ < band_; ++start_) \
    for (Index k = start_; k < (BANDS == 1 ? start_ + 1 : (count)); k += band_)

// A kernel's last parameter. Only ranks in the twenties are too large to pass by value.
#if ARGUMENTS_IN_MEMORY
#define ARGUMENTS GLOBAL const Arguments* passed
#define READ_ARGUMENTS (*passed)
#else
#define ARGUMENTS Arguments passed
#define READ_ARGUMENTS passed
#endif
