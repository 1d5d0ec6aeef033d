// A tile is a box of an array, which a group copies to a stage in local memory. The copy is made of
// aligned 16-byte loads, whatever the array's alignment. Threads then read the stage in any order,
// which global memory would charge a whole sector an element for.
//
// A run is a piece of a tile that is contiguous in memory, or nearly so. An item is a chunk of one.
//
//   memory   |......ab|cdefg...|  ...  |...hijkl|mn......|      two runs, of two chunks each
//   stage    |......ab|cdefg...|...hijkl|mn......|
//
//   RANK, KEPT_RANK  the axes, of which the kept ones come first
//   IN_RUN           a bit for each axis that lies inside a run
//   RUN_ORDER        the other axes that a tile extends along; an order has one in each hex digit,
//                    with the innermost lowest, and its length is RUN_ORDER_RANK
//   GRAIN            the width of a store to the stage, whose strides equal the array's modulo this
//   OUTPUT_ORDER     the kept axes that a tile extends along, in the order that threads take them
//   STRETCH_AXIS     one of those, which is cut into stretches. A thread locates a start in one
//                    stretch, and takes the same place in each, which shares the cost of locating.

// As Divisor, for the numbers inside a tile, which are below 2^16.
typedef struct {
  i32 value;
  u32 magic;  // 2^31 over the value, rounded up.
} SmallDivisor;

typedef struct {
  Divisor tiles;
  Index extent;
  Index in;             // Bytes of the source.
  Index out;            // Bytes of the destination.
  Index number;         // Outputs if the axis is kept, and logical positions if it is reduced.
  SmallDivisor span;    // A whole tile's extent.
  SmallDivisor starts;  // The same, or along STRETCH_AXIS the length of a stretch.
  i32 staged;           // Bytes of the stage.
  i32 spare;
} TileAxis;

typedef struct {
  i64 base;         // A multiple of 16 in the source's buffer, which the offsets below count from.
  Index first;      // The element with index 0.
  Index low;        // No byte before this one is read,
  Index high;       // nor this one or any after it.
  Index inner_low;  // A tile whose first element is from here to there has no chunk past those.
  Index inner_high;
  Index any_chunk;  // One that lies inside the array, to load in place of an item that does not.
  Index items;
  Index spare;
  SmallDivisor chunks;  // The most that a run has.
  TileAxis axes[RANK];
} Tiling;

typedef struct {
  Index in;
  Index out;
  Index number;
  Index position;
  int extents[RANK];  // Less than the span at the array's edge.
} Tile;

// An element's place, from its tile's first.
typedef struct {
  Index in;
  Index out;
  Index number;
  int staged;
  int indices[RANK];
  bool inside;
} Spot;

#if GRAIN == 16
typedef uint4 Grain;
#elif GRAIN == 8
typedef u64 Grain;
#else
typedef u32 Grain;
#endif

// It is moved by its members, because a copy of the whole crashes Mesa 22.3's compiler.
typedef union {
  uint4 whole;
  Grain grains[16 / GRAIN];
} StageChunk;

FUNCTION int divide_small(int n, SmallDivisor by) {
  return (int)multiply_high(2 * (u32)n, by.magic);
}

FUNCTION Tile first_tile(const Tiling* t) {
  Tile tile;
  tile.in = t->first;
  tile.out = tile.number = tile.position = 0;
  UNROLL for (int d = 0; d < RANK; ++d) tile.extents[d] = t->axes[d].span.value;
  return tile;
}

// The tile that is `number` after `tile`, in row-major order over the axes from `begin` to `end`.
FUNCTION Tile locate_tile(const Tiling* t, Tile tile, int begin, int end, Index number) {
  UNROLL for (int d = RANK - 1; d >= 0; --d) {
    if (d < begin || d >= end) continue;
    const TileAxis axis = t->axes[d];
    const Index outer = d > begin ? divide(number, axis.tiles) : 0;
    const Index index = (number - outer * axis.tiles.value) * axis.span.value;
    tile.extents[d] = (int)smaller(axis.span.value, axis.extent - index);
    tile.in += index * axis.in;
    tile.out += d < KEPT_RANK ? index * axis.out : 0;
    tile.number += d < KEPT_RANK ? index * axis.number : 0;
    tile.position += d < KEPT_RANK ? 0 : index * axis.number;
    number = outer;
  }
  return tile;
}

FUNCTION Tile locate_outputs(const Tiling* t, Index number) {
  return locate_tile(t, first_tile(t), 0, KEPT_RANK, number);
}

// The `number`th place along the `rank` axes of `order`, in a whole tile or else among its starts.
// Those three are constants.
FUNCTION Spot locate_spot(const Tiling* t, const Tile* tile, u32 order, int rank, bool starts,
                          int number) {
  Spot spot;
  spot.in = spot.out = spot.number = spot.staged = 0;
  spot.inside = rank > 0 || number == 0;
  UNROLL for (int i = 0; i < RANK; ++i) {
    if (i >= rank) continue;
    const int d = order >> 4 * i & 15;
    const TileAxis axis = t->axes[d];
    const SmallDivisor count = starts ? axis.starts : axis.span;
    const int outer = i + 1 < rank ? divide_small(number, count) : 0;
    const int index = number - outer * count.value;
    spot.indices[d] = index;
    spot.inside &= index < tile->extents[d];
    spot.in += index * axis.in;
    spot.out += index * axis.out;
    spot.number += index * axis.number;
    spot.staged += index * axis.staged;
    number = outer;
  }
  return spot;
}

// Where an item is read and written. It is wanted if it holds any of its run.
typedef struct {
  Index in;
  int staged;
  bool wanted;
  bool whole;  // It lies inside the array.
} Transfer;

FUNCTION Transfer locate_item(const Tiling* t, const Tile* tile, Index first_run, int run_bytes,
                              int item) {
  const int run = RUN_ORDER_RANK > 0 ? divide_small(item, t->chunks) : 0;
  const Spot spot = locate_spot(t, tile, RUN_ORDER, RUN_ORDER_RANK, false, run);
  const Index start = first_run + spot.in;
  const int along = 16 * (item - run * t->chunks.value) - (int)(start & 15);
  Transfer transfer;
  transfer.in = start + along;
  transfer.staged = (int)(first_run & 15) + spot.staged + along;
  transfer.wanted = spot.inside && along < run_bytes;
  transfer.whole = transfer.in >= t->low && transfer.in <= t->high - 16;
  return transfer;
}

// Copies a tile to the stage, and returns where its first element is there. The caller has a
// barrier on each side.
FUNCTION int stage_tile(LOCAL u8* stage, GLOBAL const u8* input, const Tiling* t, const Tile* tile,
                        int element_bytes) {
  int run_bytes = element_bytes;
  int behind = 0;  // How far a run starts before its first element, if it runs backwards.
  UNROLL for (int d = 0; d < RANK; ++d) {
    const int reach = (IN_RUN >> d & 1) != 0 ? (tile->extents[d] - 1) * t->axes[d].staged : 0;
    run_bytes += reach < 0 ? -reach : reach;
    behind += reach < 0 ? -reach : 0;
  }
  const Index first_run = tile->in - behind;
  input += t->base;

  // As in reduce.cl, a turn of the loop uses what the turn before loaded, and no load has a
  // condition.
  StageChunk chunks[BATCH];
  int places[BATCH];
  ROLLED for (int taken = 0;; taken += BATCH * BLOCK) {
    UNROLL for (int b = 0; b < BATCH; ++b) {
      if (taken == 0 || places[b] < 0) continue;
      UNROLL for (int g = 0; g < 16 / GRAIN; ++g) {
        ((LOCAL Grain*)(stage + places[b]))[g] = chunks[b].grains[g];
      }
    }
    if (taken + (int)thread_id() >= (int)t->items) break;
    UNROLL for (int b = 0; b < BATCH; ++b) {
      const int number = taken + b * BLOCK + (int)thread_id();
      const int last = (int)t->items - 1;
      const Transfer item =
          locate_item(t, tile, first_run, run_bytes, number < last ? number : last);
      const bool loads = (number <= last) & item.wanted & item.whole;
      places[b] = loads ? item.staged : -1;
      chunks[b].whole = *(GLOBAL const uint4*)(input + (loads ? item.in : t->any_chunk));
    }
  }

  // The chunk at either end of the array may reach past it.
  const bool at_an_end = tile->in < t->inner_low || tile->in > t->inner_high;
  ROLLED for (int number = (int)thread_id(); at_an_end && number < (int)t->items; number += BLOCK) {
    const Transfer item = locate_item(t, tile, first_run, run_bytes, number);
    if (!item.wanted || item.whole) continue;
    UNROLL for (int i = 0; i < 16; ++i) {
      const Index at = item.in + i;
      if (at >= t->low && at < t->high) stage[item.staged + i] = input[at];
    }
  }
  return (int)(first_run & 15) + behind;
}
