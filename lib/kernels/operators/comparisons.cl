// The operators that compare, on the keys of core/ordered_key.hpp. arithmetic.cl says what an
// operator defines.

typedef Result Stored;

#define KEY_SIGN ((Bits)((Bits)1 << (8 * sizeof(Key) - 1)))
#define LOWEST_KEY ((Key)KEY_SIGN)

FUNCTION Bits mirror_negative(Bits bits) {
  return KEY_NANS != 0 && (Key)bits < 0 ? (Bits)(bits ^ (KEY_SIGN - 1)) : bits;
}

FUNCTION Key key_of(Element x, Bits flip) {
  const Bits bits = WORK_TO_BITS(mapped(x)) & (Bits)KEY_MASK;
  return (Key)(Bits)((mirror_negative(bits) ^ flip) - (Bits)KEY_NANS);
}

FUNCTION Key larger(Key a, Key b) { return a > b ? a : b; }

FUNCTION Stored result_of_key(Key key, Bits flip) {
  Bits bits = mirror_negative((Bits)(((Bits)key + (Bits)KEY_NANS) ^ flip));
  if (KEY_NANS != 0 && key >= (Key)KEY_FIRST_NAN) bits = (Bits)KEY_QUIET_NAN;
  return NARROW(WORK_FROM_BITS(bits));
}

// If an output may have no terms, a float's key is raised by 1, so that the identity is no term's.
#define RAISES_KEYS ((FILTERS || SEGMENTED) && KEY_NANS != 0)

FUNCTION Key tied(Key key) {
  return key < (Key)KEY_FIRST_NAN ? key : (Key)KEY_FIRST_NAN;
}  // NaNs tie.
FUNCTION Key raised(Key key) { return RAISES_KEYS ? (Key)(tied(key) + 1) : key; }

FUNCTION Stored result_of_raised(Key key, Bits flip) {
  if (RAISES_KEYS) key = key == LOWEST_KEY ? (Key)KEY_FIRST_NAN : (Key)(key - 1);
  return result_of_key(key, flip);
}

#if COMBINE_min || COMBINE_max

typedef Key State;
#define combine larger
#define IDENTITY LOWEST_KEY
#define lift(x, position) raised(key_of(x, (Bits)KEY_FLIP))

FUNCTION Stored finish(State total, int which, Ending ending) {
  return result_of_raised(ending.has_init ? larger(raised((Key)ending.init), total) : total,
                          (Bits)KEY_FLIP);
}

#elif COMBINE_minmax

// `least` is the complement of min's key, so the smallest wins, and an integer is its own key. With
// AVX-512, Intel's CPU runtime 2026.2 miscompiles a loop that keeps the largest `x` and `~x`.
typedef struct {
  Key least;
  Key greatest;
} State;

FUNCTION State make_state(Key least, Key greatest) {
  const State total = {least, greatest};
  return total;
}

FUNCTION State combine(State a, State b) {
  return make_state(a.least < b.least ? a.least : b.least, larger(a.greatest, b.greatest));
}

#define IDENTITY make_state(~LOWEST_KEY, LOWEST_KEY)
#define lift(x, position) \
  make_state(~raised(key_of(x, (Bits)~KEY_FLIP)), raised(key_of(x, (Bits)KEY_FLIP)))

FUNCTION Stored finish(State total, int which, Ending ending) {
  return which == 0 ? result_of_raised(~total.least, (Bits)~KEY_FLIP)
                    : result_of_raised(total.greatest, (Bits)KEY_FLIP);
}

#elif COMBINE_argmin || COMBINE_argmax

#if WIDE_POSITION

typedef struct {
  i64 key;
  i64 position;
} State;

FUNCTION State make_state(i64 key, i64 position) {
  const State total = {key, position};
  return total;
}

FUNCTION State combine(State a, State b) {
  const bool wins = (b.key > a.key) | ((b.key == a.key) & (b.position < a.position));
  return make_state(wins ? b.key : a.key, wins ? b.position : a.position);
}

#define NO_POSITION 0x7fffffffffffffff
#define best_key(total) (Key)(total).key
#define position_of(total) (total).position

#else  // One integer, with the key above the complement of the position: the largest wins.

typedef i64 State;
#define make_state(key, position) ((i64)((u64)(key) << 32 | (u32) ~(position)))
#define position_of(total) ((u32) ~(total))
#define best_key(total) (Key)((total) >> 32)
#define NO_POSITION 0x7fffffff

FUNCTION State combine(State a, State b) { return a > b ? a : b; }

#endif

#define IDENTITY make_state(LOWEST_KEY, NO_POSITION)

FUNCTION State lift(Element x, Index position) {
  return make_state(tied(key_of(x, (Bits)KEY_FLIP)), position);
}

FUNCTION i64 index_of(State total) {
  return (FILTERS || SEGMENTED) && position_of(total) == NO_POSITION ? -1 : (i64)position_of(total);
}

FUNCTION Stored finish(State total, int which, Ending ending) {
#if WITH_INDICES
  const Key nothing = ending.has_init ? (Key)ending.init : (Key)KEY_FIRST_NAN;
  const Key best = ending.has_init ? larger(nothing, best_key(total)) : best_key(total);
  return result_of_key(index_of(total) < 0 ? nothing : best, (Bits)KEY_FLIP);
#else
  return index_of(total);
#endif
}

#else
#error "this operator has no definition for devices"
#endif

typedef State Lane;
