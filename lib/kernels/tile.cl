// On a GPU, every layout that suits packs badly goes through tiles: odd alignment, short axes, and
// results in another order.
//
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

typedef struct {
  Index source;
  Index destination;
  Index number;
  Index position;
  int extents[RANK];  // Less than the span at the array's edge.
} Tile;

// An element's place, from its tile's first.
typedef struct {
  Index source;
  Index destination;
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
  tile.source = t->first;
  tile.destination = tile.number = tile.position = 0;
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
    tile.source += index * axis.source;
    tile.destination += d < KEPT_RANK ? index * axis.destination : 0;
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
  spot.source = spot.destination = spot.number = spot.staged = 0;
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
    spot.source += index * axis.source;
    spot.destination += index * axis.destination;
    spot.number += index * axis.number;
    spot.staged += index * axis.staged;
    number = outer;
  }
  return spot;
}

// Where an item is read and written. It is wanted if it holds any of its run.
typedef struct {
  Index source;
  int staged;
  bool wanted;
  bool whole;  // It lies inside the array.
} Transfer;

FUNCTION Transfer locate_item(const Tiling* t, const Tile* tile, Index first_run, int run_bytes,
                              int item) {
  const int run = RUN_ORDER_RANK > 0 ? divide_small(item, t->chunks) : 0;
  const Spot spot = locate_spot(t, tile, RUN_ORDER, RUN_ORDER_RANK, false, run);
  const Index start = first_run + spot.source;
  const int along = 16 * (item - run * t->chunks.value) - (int)(start & 15);
  Transfer transfer;
  transfer.source = start + along;
  transfer.staged = (int)(first_run & 15) + spot.staged + along;
  transfer.wanted = spot.inside && along < run_bytes;
  transfer.whole = transfer.source >= t->low && transfer.source <= t->high - 16;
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
  const Index first_run = tile->source - behind;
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
      chunks[b].whole = *(GLOBAL const uint4*)(input + (loads ? item.source : t->any_chunk));
    }
  }

  // The chunk at either end of the array may reach past it.
  const bool at_an_end = tile->source < t->inner_low || tile->source > t->inner_high;
  ROLLED for (int number = (int)thread_id(); at_an_end && number < (int)t->items; number += BLOCK) {
    const Transfer item = locate_item(t, tile, first_run, run_bytes, number);
    if (!item.wanted || item.whole) continue;
    UNROLL for (int i = 0; i < 16; ++i) {
      const Index at = item.source + i;
      if (at >= t->low && at < t->high) stage[item.staged + i] = input[at];
    }
  }
  return (int)(first_run & 15) + behind;
}
