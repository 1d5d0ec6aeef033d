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

#if COMBINE_min || COMBINE_max

typedef Key State;
#define combine larger
#define IDENTITY LOWEST_KEY
#define lift(x, position) key_of(x, (Bits)KEY_FLIP)

FUNCTION Stored finish(State total, int which, bool has_init, u64 init, i64 terms) {
  return result_of_key(has_init ? larger((Key)init, total) : total, (Bits)KEY_FLIP);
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
#define lift(x, position) make_state(~key_of(x, (Bits)~KEY_FLIP), key_of(x, (Bits)KEY_FLIP))

FUNCTION Stored finish(State total, int which, bool has_init, u64 init, i64 terms) {
  return which == 0 ? result_of_key(~total.least, (Bits)~KEY_FLIP)
                    : result_of_key(total.greatest, (Bits)KEY_FLIP);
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

#define IDENTITY make_state(LOWEST_KEY, 0x7fffffffffffffff)
#define position_of(total) (total).position

#else  // One integer, with the key above the complement of the position: the largest wins.

typedef i64 State;
#define make_state(key, position) ((i64)((u64)(key) << 32 | (u32) ~(position)))
#define position_of(total) ((u32) ~(total))
#define IDENTITY make_state(LOWEST_KEY, 0x7fffffff)

FUNCTION State combine(State a, State b) { return a > b ? a : b; }

#endif

FUNCTION State lift(Element x, Index position) {
  const Key key = key_of(x, (Bits)KEY_FLIP);
  return make_state(key < (Key)KEY_FIRST_NAN ? key : (Key)KEY_FIRST_NAN, position);  // NaNs tie.
}

FUNCTION Stored finish(State total, int which, bool has_init, u64 init, i64 terms) {
  return position_of(total);
}

#else
#error "this operator has no definition for devices"
#endif

typedef State Lane;
