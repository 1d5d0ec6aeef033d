// The mask and the weights of one of reduce.cl's packs.
//
//   DENSE_MASK, DENSE_WEIGHTS           its elements lie side by side, as the pack's do
//   MASK_ALIGNMENT, WEIGHTS_ALIGNMENT   if not 0, they are also loaded at once, as words

// In bytes from the pack's first element. The strides are of the innermost kept and reduced axes.
#define STRIDED_OFFSET(i, kept, reduced) \
  (((i) / (REDUCED * INNER) + (i) % INNER) * (kept) + (i) / INNER % REDUCED * (reduced))

#if DENSE_MASK
#define mask_in_memory(at, i) mask_at(at, i)
#else
#define mask_in_memory(at, i) mask_at(at, STRIDED_OFFSET(i, a->mask_across, a->mask_along))
#endif
#if DENSE_WEIGHTS
#define weight_in_memory(at, i) weight_at(at, (i) * (int)sizeof(Element))
#else
#define weight_in_memory(at, i) \
  weight_at(at, STRIDED_OFFSET(i, a->weights_across, a->weights_along))
#endif

// Defines a pack of `T` as the words that were loaded, and a function that takes an element of it.
// Taking it apart any sooner would wait for its load.
#define DEFINE_LOADED(Name, element_of, T, Word, alignment)                                    \
  typedef struct ALIGNED(alignment) {                                                          \
    Word elements[PACK * sizeof(T) / sizeof(Word)];                                            \
  } Name;                                                                                      \
  FUNCTION T element_of(const Name* loaded, int i) {                                           \
    union {                                                                                    \
      Word words[PACK * sizeof(T) / sizeof(Word)];                                             \
      T elements[PACK];                                                                        \
    } both;                                                                                    \
    UNROLL for (int w = 0; w < COUNT_OF(both.words); ++w) both.words[w] = loaded->elements[w]; \
    return both.elements[i];                                                                   \
  }

#if MASK_ALIGNMENT
DEFINE_LOADED(LoadedMask, mask_in_words, u8, MaskWord, MASK_ALIGNMENT)
#define mask_of(sides, i) mask_in_words(&(sides).mask, i)
#else
#define mask_of(sides, i) mask_in_memory((sides).at, i)
#endif
#if WEIGHTS_ALIGNMENT
DEFINE_LOADED(LoadedWeights, weight_in_words, Element, WeightsWord, WEIGHTS_ALIGNMENT)
#define weight_of(sides, i) weight_in_words(&(sides).weights, i)
#else
#define weight_of(sides, i) weight_in_memory((sides).at, i)
#endif

// Those of a whole pack.
typedef struct {
  Inputs at;
#if MASK_ALIGNMENT
  LoadedMask mask;
#endif
#if WEIGHTS_ALIGNMENT
  LoadedWeights weights;
#endif
} Sides;

FUNCTION void load_sides(Sides* sides, Inputs at) {
  sides->at = at;
#if MASK_ALIGNMENT
  load_elements(sides->mask, (GLOBAL const LoadedMask*)at.mask);
#endif
#if WEIGHTS_ALIGNMENT
  load_elements(sides->weights, (GLOBAL const LoadedWeights*)at.weights);
#endif
}
