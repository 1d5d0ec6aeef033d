// A large copy into another order on a CPU runtime, where a group is one thread. Rows and cells are
// the destination's, and the source is dense from row to row. An item is a tile, which is
// transposed into a stage in the cache, and written from there in whole lines.
//
//   CELL_BYTES   the size of a cell, which need not be aligned
//   Lane         the narrowest integer that holds a cell, if IN_SQUARES
//   ROWS, CELLS  a whole tile. One that is below SIDE is all that the array has
//   IN_SQUARES   cells are transposed in registers, SIDE by SIDE
//   INTERLEAVED  the rows are few, and the source has no gap from cell to cell
//   ADJOINING    1 or -1 if a tile's rows follow each other in the destination, in that direction,
//                and otherwise 0
//   STREAMING    the output is too large for the cache, and is stored past it

// An odd number of lines spreads the rows over the cache's sets.
#define PADDED_ROW_BYTES \
  (CELLS < SIDE ? CELLS * CELL_BYTES : ((CELLS * CELL_BYTES + 63) / 64 | 1) * 64)

DEFINE_LOCATE(locate_strip, Arguments, axes, SOURCE_AND_DESTINATION)

typedef struct {
  GLOBAL const u8* source;
  i64 source_step;  // From cell to cell.
  i64 ahead;        // From a cell to the one to prefetch.
  u8* staged;
  int pitch;  // From row to row in the stage.
  int rows;
  int cells;
} Tile;

FUNCTION GLOBAL const u8* source_of(const Tile* t, int row, int cell) {
  return t->source + cell * t->source_step + row * CELL_BYTES;
}

FUNCTION u8* place_of(const Tile* t, int row, int cell) {
  return t->staged + row * t->pitch + cell * CELL_BYTES;
}

FUNCTION void stage_cell(const Tile* t, int row, int cell) {
  copy_bytes(place_of(t, row, cell), source_of(t, row, cell), CELL_BYTES);
}

// The inner loop is the short one, so that a compiler vectorises the other.
FUNCTION void stage_cells(const Tile* t) {
#if CELLS < SIDE
  for (int first = 0; first < t->rows; first += 256) {
    UNROLL for (int c = 0; c < CELLS; ++c) {
      prefetch_lines(source_of(t, first, c), t->ahead, 256 * CELL_BYTES);
    }
    for (int r = first; r < (int)smaller(first + 256, t->rows); ++r) {
      UNROLL for (int c = 0; c < CELLS; ++c) stage_cell(t, r, c);
    }
  }
#elif INTERLEAVED
  for (int first = 0; first < t->cells; first += 256) {
    prefetch_lines(source_of(t, 0, first), t->ahead, 256 * ROWS * CELL_BYTES);
    for (int c = first; c < (int)smaller(first + 256, t->cells); ++c) {
      UNROLL for (int r = 0; r < ROWS; ++r) stage_cell(t, r, c);
    }
  }
#else
  for (int c = 0; c < t->cells; ++c) {
    prefetch_lines(source_of(t, 0, c), t->ahead, ROWS * CELL_BYTES);
    for (int r = 0; r < t->rows; ++r) stage_cell(t, r, c);
  }
#endif
}

#if IN_SQUARES && defined(VECTOR_OF)
typedef Lane Line VECTOR_OF(SIDE);
typedef u8 LineBytes VECTOR_OF(SIDE * sizeof(Lane));

// Where a byte of some dense cells is, once each has a lane.
#define IN_LANES(byte) ((byte) / CELL_BYTES * (int)sizeof(Lane) + (byte) % CELL_BYTES)

FUNCTION Line load_line(GLOBAL const u8* from) {
  LineBytes dense = 0;
  copy_bytes(&dense, from, SIDE * CELL_BYTES);
  LineBytes spread = dense;
  if (CELL_BYTES == sizeof(Lane)) return __builtin_astype(dense, Line);
  UNROLL for (int i = 0; i < SIDE * CELL_BYTES; ++i) spread[IN_LANES(i)] = dense[i];
  return __builtin_astype(spread, Line);
}

FUNCTION void store_line(u8* to, Line line) {
  const LineBytes spread = __builtin_astype(line, LineBytes);
  LineBytes dense = spread;
  if (CELL_BYTES != sizeof(Lane)) {
    UNROLL for (int i = 0; i < SIDE * CELL_BYTES; ++i) dense[i] = spread[IN_LANES(i)];
  }
  copy_bytes(to, &dense, SIDE * CELL_BYTES);
}

// Takes a lane from each line in turn, from lane `i` on.
#define INTERLEAVE(a, b, i)                                                                    \
  __builtin_shufflevector(a, b, i, i + 16, i + 1, i + 17, i + 2, i + 18, i + 3, i + 19, i + 4, \
                          i + 20, i + 5, i + 21, i + 6, i + 22, i + 7, i + 23)

// It interleaves the upper half of the lines with the lower, log2(SIDE) times over.
FUNCTION void stage_square(const Tile* t, int row, int cell) {
  Line lines[SIDE];
  UNROLL for (int c = 0; c < SIDE; ++c) lines[c] = load_line(source_of(t, row, cell + c));
  UNROLL for (int done = 1; done < SIDE; done *= 2) {
    Line next[SIDE];
    UNROLL for (int n = 0; n < SIDE / 2; ++n) {
      next[2 * n] = INTERLEAVE(lines[n], lines[n + SIDE / 2], 0);
      next[2 * n + 1] = INTERLEAVE(lines[n], lines[n + SIDE / 2], 8);
    }
    UNROLL for (int n = 0; n < SIDE; ++n) lines[n] = next[n];
  }
  UNROLL for (int r = 0; r < SIDE; ++r) store_line(place_of(t, row + r, cell), lines[r]);
}

// The last square each way overlaps the one before it.
FUNCTION void stage_tile(const Tile* t) {
  if (t->rows < SIDE || t->cells < SIDE) return stage_cells(t);
  ROLLED for (int c = 0; c < t->cells; c += SIDE) {
    const int cell = (int)smaller(c, t->cells - SIDE);
    ROLLED for (int i = 0; i < SIDE; ++i) {
      prefetch_lines(source_of(t, 0, c + i), t->ahead, ROWS * CELL_BYTES);
    }
    ROLLED for (int r = 0; r < t->rows; r += SIDE) {
      stage_square(t, (int)smaller(r, t->rows - SIDE), cell);
    }
  }
}
#else
#define stage_tile stage_cells
#endif

FUNCTION void write_bytes(GLOBAL u8* to, const u8* from, int bytes) {
  int at = 0;
  ROLLED for (; at + 16 <= bytes; at += 16) copy_bytes(to + at, from + at, 16);
  ROLLED for (; at < bytes; ++at) to[at] = from[at];
}

FUNCTION void write_stretch(GLOBAL u8* to, const u8* from, int bytes) {
  int at = 0;
#if STREAMING
  at = (int)smaller((Index)(-(u64)to & 63), bytes);
  write_bytes(to, from, at);
  ROLLED for (; at + 64 <= bytes; at += 64) {
    UNROLL for (int i = 0; i < 64; i += 16) {
      Chunk chunk;
      copy_bytes((u8*)&chunk, from + at + i, 16);
      store_past_cache((GLOBAL Chunk*)(to + at + i), chunk);
    }
  }
#endif
  write_bytes(to + at, from + at, bytes - at);
}

// A strip is the tiles that have the same rows.
KERNEL void run(GLOBAL u8* RESTRICT output, GLOBAL const u8* RESTRICT input, ARGUMENTS) {
  const Arguments a = READ_ARGUMENTS;
  u8 stage[ROWS * (ADJOINING ? CELLS * CELL_BYTES : PADDED_ROW_BYTES)] ALIGNED(64);
  FOR_EACH_GROUP(group, a.groups) {
    ROLLED for (Index item = group * ITEMS; item < smaller((group + 1) * ITEMS, a.items); ++item) {
      const Index strip = divide(item, a.tiles_in_strip);
      const Index cell = (item - strip * a.tiles_in_strip.value) * CELLS;
      const Place place = locate_strip(&a, strip);
      Tile t;
      t.source_step = INTERLEAVED ? ROWS * CELL_BYTES : a.source_step;
      t.source = input + a.source_offset + place.source + cell * t.source_step;
      t.ahead = a.source_ahead;
      t.rows = ROWS < SIDE ? ROWS : (int)smaller(ROWS, a.rows - place.last * ROWS);
      t.cells = CELLS < SIDE ? CELLS : (int)smaller(CELLS, a.cells - cell);
      t.pitch = ADJOINING ? ADJOINING * t.cells * CELL_BYTES : PADDED_ROW_BYTES;
      const int below = ADJOINING < 0 ? (1 - t.rows) * t.pitch : 0;
      t.staged = stage + below;
      stage_tile(&t);

      GLOBAL u8* const to = output + a.destination_offset + place.destination + cell * CELL_BYTES;
      ROLLED for (int r = 0; r < (ADJOINING ? 1 : t.rows); ++r) {
        write_stretch(to - below + (i64)r * a.destination_step, stage + r * t.pitch,
                      (ADJOINING ? t.rows : 1) * t.cells * CELL_BYTES);
      }
    }
  }
}
