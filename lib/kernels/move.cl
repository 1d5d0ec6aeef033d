// One move of a reverse plan. An item is a pack: CELLS neighbouring cells of a row, loaded whole,
// rearranged in registers and stored whole.
//
//   Word                        the widest integer that the cells are made of and aligned to
//   CELL_WORDS, ORDER           word i of an output cell is word ORDER(i) of the input cell
//   MIRRORED                    the input row runs backwards
//   STRIDED                     there are gaps between a pack's cells, so it is moved cell by cell
//   STREAMING                   the output is too large for the cache, and is stored past it
//   SWAP                        the output is moved to the input too
//   IN_ALIGNMENT, OUT_ALIGNMENT what the address of every whole pack is a multiple of

#define PACK_WORDS (CELLS * CELL_WORDS)
#define CELL_BYTES (CELL_WORDS * (int)sizeof(Word))

// The end of a dense row is too rare to be worth registers.
#if STRIDED
#define ROLLED_UNLESS_STRIDED
#else
#define ROLLED_UNLESS_STRIDED ROLLED
#endif

DEFINE_LOCATE(locate_item, Arguments, axes, SOURCE_AND_DESTINATION)

typedef struct ALIGNED(IN_ALIGNMENT) {
  Word words[PACK_WORDS];
} InPack;

typedef struct ALIGNED(OUT_ALIGNMENT) {
  Word words[PACK_WORDS];
} OutPack;

// A flip is its own inverse, so these serve both directions of a swap.
FUNCTION void arrange_cell(Word* to, const Word* from) {
  UNROLL for (int w = 0; w < CELL_WORDS; ++w) to[w] = from[ORDER(w)];
}

#define SOURCE_OF(i)                                                           \
  ((MIRRORED ? CELLS - 1 - (i) / CELL_WORDS : (i) / CELL_WORDS) * CELL_WORDS + \
   ORDER((i) % CELL_WORDS))

FUNCTION void arrange_pack(Word* to, const Word* from) {
#if defined(VECTOR_OF) && PACK_WORDS > 3
  // Left to find the shuffle itself, a CPU runtime may make gathers, or move single bytes.
  typedef Word Vector VECTOR_OF(PACK_WORDS);
  Vector in;
  Vector out;
  __builtin_memcpy(&in, from, PACK_WORDS * sizeof(Word));
  UNROLL for (int i = 0; i < PACK_WORDS; ++i) out[i] = in[SOURCE_OF(i)];
  __builtin_memcpy(to, &out, PACK_WORDS * sizeof(Word));
#else
  UNROLL for (int i = 0; i < PACK_WORDS; ++i) to[i] = from[SOURCE_OF(i)];
#endif
}

// `a` is what the input held, and `b`, in a swap, what the output held.
FUNCTION void store_packs(GLOBAL OutPack* out, GLOBAL InPack* in, InPack a, const OutPack* b) {
  OutPack moved;
  arrange_pack(moved.words, a.words);
#if SWAP
  arrange_pack(a.words, b->words);
  store_pack(in, a);
#endif
#if STREAMING
  UNROLL for (int i = 0; i < sizeof moved / sizeof(Chunk); ++i) {
    store_past_cache((GLOBAL Chunk*)out + i, ((const Chunk*)&moved)[i]);
  }
#else
  store_pack(out, moved);
#endif
}

FUNCTION void move_cell(GLOBAL Word* out, GLOBAL Word* in) {
  Word a[CELL_WORDS];
  Word b[CELL_WORDS];
  UNROLL for (int w = 0; w < CELL_WORDS; ++w) a[w] = in[w];
  arrange_cell(b, a);
#if SWAP
  Word held[CELL_WORDS];
  UNROLL for (int w = 0; w < CELL_WORDS; ++w) held[w] = out[w];
  arrange_cell(a, held);
  UNROLL for (int w = 0; w < CELL_WORDS; ++w) in[w] = a[w];
#endif
  UNROLL for (int w = 0; w < CELL_WORDS; ++w) out[w] = b[w];
}

// Moves `count` items, BLOCK apart, with every load before the first store. It declines, and moves
// none, unless all are whole packs. `count` is a constant.
FUNCTION bool move_packs(GLOBAL u8* output, GLOBAL u8* input, const Arguments* a, Index item,
                         int count) {
  GLOBAL OutPack* out[BATCH];
  GLOBAL InPack* in[BATCH];
  bool whole = !STRIDED;
  UNROLL for (int b = 0; b < count; ++b) {
    const Place place = locate_item(a, item + b * BLOCK);
    out[b] = (GLOBAL OutPack*)(output + place.destination);
    in[b] = (GLOBAL InPack*)(input + place.source - (MIRRORED ? (CELLS - 1) * CELL_BYTES : 0));
    whole &= CELLS == 1 || a->row_cells - place.last * CELLS >= CELLS;
  }
  if (!whole) return false;

  InPack from_in[BATCH];
  OutPack from_out[BATCH];
  UNROLL for (int b = 0; b < count; ++b) {
    prefetch_lines(in[b], a->source_ahead, (int)sizeof(InPack));
#if !STREAMING
    prefetch_lines(out[b], a->destination_ahead, (int)sizeof(OutPack));
#endif
    from_in[b] = load_pack(in[b]);
    if (SWAP) from_out[b] = load_pack(out[b]);
  }
  UNROLL for (int b = 0; b < count; ++b) store_packs(out[b], in[b], from_in[b], &from_out[b]);
  return true;
}

FUNCTION void move_item(GLOBAL u8* output, GLOBAL u8* input, const Arguments* a, Index item) {
  if (move_packs(output, input, a, item, 1)) return;
  const Place place = locate_item(a, item);
  const Index cells = smaller(a->row_cells - place.last * CELLS, CELLS);
#if STRIDED
  for (Index c = 0; c < cells; c += 8) {
    prefetch_lines(input + place.source + (i64)c * a->source_step, a->source_ahead, 1);
    prefetch_lines(output + place.destination + (i64)c * a->destination_step, a->destination_ahead,
                   1);
  }
#endif
  ROLLED_UNLESS_STRIDED for (i64 c = 0; c < cells; ++c) {
    move_cell((GLOBAL Word*)(output + place.destination + c * a->destination_step),
              (GLOBAL Word*)(input + place.source + c * a->source_step));
  }
}

KERNEL void run(GLOBAL u8* output, GLOBAL u8* input, ARGUMENTS) {
  const Arguments a = READ_ARGUMENTS;
  output += a.destination_offset;
  input += a.source_offset;
  FOR_EACH_GROUP(group, a.groups) {
    const Index first = group * (BLOCK * ITEMS) + (Index)thread_id();
    const Index count = stripes_before(a.items, first, ITEMS);
    FOR_EACH_ITEM(k, count, move_packs(output, input, &a, first + k * BLOCK, BATCH)) {
      move_item(output, input, &a, first + k * BLOCK);
    }
  }
}
