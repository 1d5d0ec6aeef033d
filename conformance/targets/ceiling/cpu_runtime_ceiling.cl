// The ceiling on an OpenCL runtime for the CPU. Each group, of one thread, takes an equal share of
// the items, from STREAMS places at once. It writes at the pace that ends both sides together, and
// leaves its checksum after the output.

typedef ulong8 Vector;  // A cache line.
#define VECTORS 4

typedef struct {
  i64 reads;  // In items, each of VECTORS vectors.
  i64 writes;
  i64 groups;
} Arguments;

FUNCTION void store_item(GLOBAL Vector* to, const Vector* item) {
  UNROLL for (int v = 0; v < VECTORS; ++v) {
#if STREAMING
    store_past_cache(to + v, item[v]);
#else
    to[v] = IN_PLACE ? ~item[v] : item[v];
#endif
  }
}

FUNCTION void read_item(GLOBAL Vector* from, Vector* item, Vector* sum) {
#if AHEAD
  prefetch_lines(from, AHEAD, VECTORS * (int)sizeof(Vector));
#endif
  UNROLL for (int v = 0; v < VECTORS; ++v) { *sum ^= item[v] = from[v]; }
  if (IN_PLACE) store_item(from, item);
}

KERNEL void run(GLOBAL Vector* output, GLOBAL Vector* input, Arguments a) {
  const i64 threads = a.groups;
  const i64 thread = group_id();
  const i64 reads = a.reads / (threads * STREAMS);
  const i64 writes = reads == 0 ? 0 : a.writes / (threads * STREAMS);
  GLOBAL Vector* const in = input + thread * STREAMS * reads * VECTORS;
  GLOBAL Vector* const out = output + thread * STREAMS * writes * VECTORS;

  Vector sum = 0;
  Vector item[VECTORS] = {0};
  for (i64 r = 0, w = 0, credit = 0; r < reads; ++r) {
    const i64 first = w;
    for (credit += writes; credit >= reads; credit -= reads) ++w;
    UNROLL for (int s = 0; s < STREAMS; ++s) {
      read_item(in + (s * reads + r) * VECTORS, item, &sum);
      for (i64 i = first; i < w; ++i) store_item(out + (s * writes + i) * VECTORS, item);
    }
  }
  for (i64 r = reads * threads * STREAMS + thread; r < a.reads; r += threads) {
    read_item(input + r * VECTORS, item, &sum);
  }
  for (i64 w = writes * threads * STREAMS + thread; w < a.writes; w += threads) {
    store_item(output + w * VECTORS, item);
  }
  output[a.writes * VECTORS + thread] = sum;
}
