// The arrays of a built-in reduction, and which of its elements are terms.
//
//   MASKED, WEIGHTED   this pass reads a mask, or weights
//   SKIPS_NAN          it leaves out the elements whose magnitude has more bits than INFINITY_BITS
//   SEGMENTED          the reduction has offsets
//   WITH_INDICES       it also writes positions
//   FILTERS            its first pass is MASKED, or SKIPS_NAN
//
// A kernel's parameters end with OTHER_ARRAYS: those of the four that it has.

#if MASKED
#define IF_MASKED(...) __VA_ARGS__
#else
#define IF_MASKED(...)
#endif
#if WEIGHTED
#define IF_WEIGHTED(...) __VA_ARGS__
#else
#define IF_WEIGHTED(...)
#endif
#if SEGMENTED
#define IF_SEGMENTED(...) __VA_ARGS__
#else
#define IF_SEGMENTED(...)
#endif
#if WITH_INDICES
#define IF_INDICES(...) __VA_ARGS__
#else
#define IF_INDICES(...)
#endif

#define OTHER_ARRAYS                                \
  IF_MASKED(, GLOBAL const u8* RESTRICT mask)       \
  IF_WEIGHTED(, GLOBAL const u8* RESTRICT weights)  \
  IF_SEGMENTED(, GLOBAL const u8* RESTRICT offsets) \
  IF_INDICES(, GLOBAL u8* RESTRICT indices)

// The same element of each input.
typedef struct {
  GLOBAL const u8* source;
  IF_MASKED(GLOBAL const u8* mask;)
  IF_WEIGHTED(GLOBAL const u8* weights;)
} Inputs;

typedef struct {
  GLOBAL u8* values;
  IF_INDICES(GLOBAL u8* indices;)
} Outputs;

// Initialisers, from a kernel's parameters.
#define INPUTS(source, a)                                         \
  {source + (a).source_offset IF_MASKED(, mask + (a).mask_offset) \
                IF_WEIGHTED(, weights + (a).weights_offset)}
#define OUTPUTS(values) {values IF_INDICES(, indices)}

// For DEFINE_LOCATE.
#define EACH_INPUT(axis) \
  SOURCE(axis)           \
  IF_MASKED(, place.mask += index * axis.mask) IF_WEIGHTED(, place.second += index * axis.second)
#define INPUTS_AND_OUTPUT(axis) EACH_INPUT(axis), place.output += index * axis.output
#define INPUTS_AND_POSITION(axis) EACH_INPUT(axis), place.position += index * axis.position
#define EACH_OUTPUT(axis) DESTINATION(axis) IF_INDICES(, place.indices += index * axis.indices)

FUNCTION Inputs moved(Inputs at, Place by) {
  at.source += by.source;
  IF_MASKED(at.mask += by.mask;)
  IF_WEIGHTED(at.weights += by.second;)
  return at;
}

// An element's byte of the mask, and its weight.
#if MASKED
#define mask_at(at, offset) (at).mask[offset]
#else
#define mask_at(at, offset) 1
#endif
#if WEIGHTED
#define weight_at(at, offset) (*(GLOBAL const Element*)((at).weights + (offset)))
#else
#define weight_at(at, offset) 0
#endif

#if SKIPS_NAN
#define is_term(x, flag) (((flag) != 0) & ((ELEMENT_BITS(x) & MAGNITUDE_MASK) <= INFINITY_BITS))
#else
#define is_term(x, flag) ((flag) != 0)
#endif

// What the last step knows of an output, besides its total.
typedef struct {
  bool has_init;
  u64 init;
  i64 terms;       // Before any is left out.
  u64 correction;  // As the bits of two floats: it rounded, and what that lost.
  u64 correction_rest;
} Ending;

#if SEGMENTED
// Nothing has checked the offsets, so each is moved into the dim, and a length is never negative.
FUNCTION Index offset_at(GLOBAL const u8* offsets, const Arguments* a, Index i) {
  const i64 offset = *(GLOBAL const i64*)(offsets + a->offsets_offset + i * a->offsets_stride);
  return offset < 0 ? 0 : offset < a->terms ? (Index)offset : a->terms;
}

typedef struct {
  Index first;
  Index length;
} Segment;

FUNCTION Segment segment_at(GLOBAL const u8* offsets, const Arguments* a, Index i) {
  const Index first = offset_at(offsets, a, i);
  const Index end = offset_at(offsets, a, i + 1);
  const Segment segment = {first, end > first ? end - first : 0};
  return segment;
}
#endif
