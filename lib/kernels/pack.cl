// The shape of an item of reduce.cl, whose head explains it, and of the lanes that take it.

#define SLOT_OUTPUTS (OUTER * INNER)
#define PACK (SLOT_OUTPUTS * REDUCED)

#if FOLDED
#define LANES SLOT_OUTPUTS
#define LANE_OF(i) ((i) / (REDUCED * INNER) * INNER + (i) % INNER)
#else
#define LANES PACK
#define LANE_OF(i) (i)
#endif

// Each output has this many lanes, INNER apart.
#define LANE_DEPTH (LANES / SLOT_OUTPUTS)

// Lanes that fit in registers need constant indices. A CPU runtime vectorises an exact sum's only
// as a loop.
#if VECTORISES_ONLY_LOOPS && PACK > 16
#define UNROLL_LANES ROLLED
#elif PACK <= 64 && (FOLDED || !EXACT)
#define UNROLL_LANES UNROLL
#elif defined(WIDE_LOOP) && !EXACT
#define UNROLL_LANES WIDE_LOOP
#else
#define UNROLL_LANES
#endif
