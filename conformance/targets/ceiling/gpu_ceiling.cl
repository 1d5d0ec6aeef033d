// The ceiling on a GPU, in either language. A thread has ITEMS 16-byte loads in flight, and then
// stores as many of them as the output has room for.

typedef struct ALIGNED(16) {
  u64 low;
  u64 high;
} Item;

typedef struct {
  i64 reads;  // In items.
  i64 writes;
  i64 keeps_checksum;
} Arguments;

KERNEL void run(GLOBAL Item* output, GLOBAL Item* input, Arguments a) {
  const i64 end = a.reads > a.writes ? a.reads : a.writes;
  const i64 tile = BLOCK * ITEMS;
  u64 sum = 0;
  for (i64 first = group_id() * tile + thread_id(); first < end; first += group_count() * tile) {
    Item items[ITEMS];
    UNROLL for (int k = 0; k < ITEMS; ++k) {
      items[k].low = items[k].high = 0;
      if (first + k * BLOCK < a.reads) items[k] = load_pack(input + first + k * BLOCK);
    }
    UNROLL for (int k = 0; k < ITEMS; ++k) {
      const i64 i = first + k * BLOCK;
      const Item complement = {~items[k].low, ~items[k].high};
      sum ^= items[k].low ^ items[k].high;
      if (IN_PLACE && i < a.reads) store_pack(input + i, complement);
      if (!IN_PLACE && i < a.writes) store_pack(output + i, items[k]);
    }
  }
  // A timed pass writes next to no checksums, but no compiler can know that and drop its loads.
  if (a.keeps_checksum != 0 || sum == 1) {
    ((GLOBAL u64*)(output + a.writes))[(i64)group_id() * BLOCK + thread_id()] = sum;
  }
}
