// A copy by way of tiles: one into another order, or one whose rows are not aligned. Threads take a
// tile's words in the destination's order, so both sides of the copy coalesce.
//
//   Word       the widest integer that the elements are made of and aligned to
//   STRETCHES  how many a tile is cut into

FUNCTION void move_words(GLOBAL u8* output, LOCAL const u8* stage, const Tiling* t,
                         const Tile* tile, int start) {
  const Spot spot = locate_spot(t, tile, OUTPUT_ORDER, OUTPUT_ORDER_RANK, true, start);
  const TileAxis axis = t->axes[STRETCH_AXIS];
  const int stretch = axis.starts.value;
  const int left = tile->extents[STRETCH_AXIS] - spot.indices[STRETCH_AXIS];
  if (!spot.inside) return;
  // Past the tile's edge a thread moves its first word again, which costs less than a condition.
  int along[STRETCHES];
  Word words[STRETCHES];
  UNROLL for (int k = 0; k < STRETCHES; ++k) {
    along[k] = k > 0 && k * stretch < left ? k * stretch : 0;
    words[k] = *(LOCAL const Word*)(stage + spot.staged + along[k] * axis.staged);
  }
  UNROLL for (int k = 0; k < STRETCHES; ++k) {
    *(GLOBAL Word*)(output + spot.destination + (i64)along[k] * axis.destination) = words[k];
  }
}

// The two arrays may share a buffer, but never a byte.
KERNEL void run(GLOBAL u8* RESTRICT output, GLOBAL const u8* RESTRICT input, ARGUMENTS) {
  const Arguments a = READ_ARGUMENTS;
  LOCAL_ARRAY StageChunk chunks[STAGE_BYTES / 16];
  LOCAL u8* const stage = (LOCAL u8*)chunks;
  FOR_EACH_GROUP(group, a.groups) {
    const Tile tile = locate_outputs(&a.tiling, group);
    const int first = stage_tile(stage, input, &a.tiling, &tile, (int)sizeof(Word));
    local_barrier();
    ROLLED for (int start = (int)thread_id(); start < (int)a.starts; start += BLOCK) {
      move_words(output + a.destination_offset + tile.destination, stage + first, &a.tiling, &tile,
                 start);
    }
    local_barrier();
  }
}
