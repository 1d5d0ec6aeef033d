// One move of a reverse plan. An item is a pack: CELLS neighbouring cells of a row, loaded whole,
// rearranged in registers and stored whole.
//
//   Word                        the widest integer that the cells are made of and aligned to
//   CELL_WORDS, ORDER           word i of an output cell is word ORDER[i] of the input cell
//   MIRRORED                    the input row runs backwards
//   STRIDED                     a row has gaps on some side, so a pack is moved cell by cell
//   STREAMING                   the output is too large for the cache, and is stored past it
//   SWAP                        the output is moved to the input too
//   IN_ALIGNMENT, OUT_ALIGNMENT what the address of every whole pack is a multiple of

#define PACK_WORDS (CELLS * CELL_WORDS)
#define CELL_BYTES (CELL_WORDS * (int)sizeof(Word))

typedef struct {
  i64 out_offset;
  i64 in_offset;
  Index items;
  Index row_cells;
  Index in_step;  // From cell to cell.
  Index out_step;
  Axis axes[RANK];  // Strides in bytes. The last steps from pack to pack.
} Arguments;

typedef struct ALIGNED(IN_ALIGNMENT) {
  Word words[PACK_WORDS];
} InPack;

typedef struct ALIGNED(OUT_ALIGNMENT) {
  Word words[PACK_WORDS];
} OutPack;

// A flip is its own inverse, so this serves both directions of a swap.
FUNCTION void arrange(Word* to, const Word* from, int cells) {
  const u8 order[CELL_WORDS] = {ORDER};
  UNROLL for (int c = 0; c < cells; ++c) {
    UNROLL for (int w = 0; w < CELL_WORDS; ++w) {
      to[c * CELL_WORDS + w] = from[(MIRRORED ? cells - 1 - c : c) * CELL_WORDS + order[w]];
    }
  }
}

FUNCTION void move_pack(GLOBAL OutPack* out, GLOBAL InPack* in) {
  InPack a = *in;
  OutPack b;
  arrange(b.words, a.words, CELLS);
#if SWAP
  const OutPack c = *out;
  arrange(a.words, c.words, CELLS);
  *in = a;
#endif
#if STREAMING
  UNROLL for (int i = 0; i < sizeof b / sizeof(Chunk); ++i) {
    store_past_cache((GLOBAL Chunk*)out + i, ((const Chunk*)&b)[i]);
  }
#else
  *out = b;
#endif
}

FUNCTION void move_cell(GLOBAL Word* out, GLOBAL Word* in) {
  Word a[CELL_WORDS];
  Word b[CELL_WORDS];
  UNROLL for (int w = 0; w < CELL_WORDS; ++w) a[w] = in[w];
  arrange(b, a, 1);
#if SWAP
  Word c[CELL_WORDS];
  UNROLL for (int w = 0; w < CELL_WORDS; ++w) c[w] = out[w];
  arrange(a, c, 1);
  UNROLL for (int w = 0; w < CELL_WORDS; ++w) in[w] = a[w];
#endif
  UNROLL for (int w = 0; w < CELL_WORDS; ++w) out[w] = b[w];
}

KERNEL void run(GLOBAL u8* output, GLOBAL u8* input, ARGUMENTS) {
  const Arguments a = READ_ARGUMENTS;
  const Index first = (Index)group_id() * (BLOCK * ITEMS) + (Index)thread_id();
  const Index count = items_before(a.items, first, BLOCK, ITEMS);

  FOR_EACH_ITEM(k, count) {
    const Place place = locate(a.axes, RANK, first + k * BLOCK);
    GLOBAL u8* const out = output + a.out_offset + place.out;
    GLOBAL u8* const in = input + a.in_offset + place.in;
    const Index cells = a.row_cells - place.last * CELLS;
    if (!STRIDED && (CELLS == 1 || cells >= CELLS)) {
      move_pack((GLOBAL OutPack*)out,
                (GLOBAL InPack*)(MIRRORED ? in - (CELLS - 1) * CELL_BYTES : in));
    } else {
      for (i64 c = 0; c < smaller(cells, CELLS); ++c) {
        move_cell((GLOBAL Word*)(out + c * a.out_step), (GLOBAL Word*)(in + c * a.in_step));
      }
    }
  }
}
