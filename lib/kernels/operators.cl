// The built-in operators, as what reduce.cl asks of any operator:
//
//   Total, combine(a, b)       a partial result, and the step that joins two
//   Lane, IDENTITY             what one thread accumulates in; it converts to a Total
//   lift(element, position)    one element, mapped
//   Stored, finish(...)        what is written, and the step that makes it of a total and init

typedef Result Stored;

#if !ORDERED  // ------------------------------------------------------------------ arithmetic

typedef Work Total;

#if COMBINE_add
#define combine(a, b) ((a) + (b))
#define IDENTITY (FLOAT_WORK ? WORK_FROM_BITS((u64)1 << (8 * sizeof(Work) - 1)) : 0)  // -0
#elif COMBINE_multiply
#define combine(a, b) ((a) * (b))
#define IDENTITY 1
#elif COMBINE_bit_and
#define combine(a, b) ((a) & (b))
#define IDENTITY ((Work)(-1))
#elif COMBINE_bit_or
#define combine(a, b) ((a) | (b))
#define IDENTITY 0
#elif COMBINE_bit_xor
#define combine(a, b) ((a) ^ (b))
#define IDENTITY 0
#endif

// A thread takes at most 1,024 terms a lane, so sums of narrow integers fit 32 bits.
#if NARROW_LANES
typedef i32 Lane;
#else
typedef Total Lane;
#endif

#define lift(x, position) ((Lane)mapped(x))

FUNCTION Stored finish(Total total, int which, bool has_init, u64 init, i64 terms) {
  if (has_init) total = combine(WORK_FROM_BITS(init), total);
#if DIVIDE && FLOAT_WORK
  return NARROW((Quotient)total / (Quotient)terms);
#elif DIVIDE
  return NARROW((Quotient)(i64)total / (Quotient)terms);
#else
  return NARROW(total);
#endif
}

#else  // ---------------------------------------------------- comparisons: core/ordered_key.hpp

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

typedef Key Total;
#define combine larger
#define IDENTITY LOWEST_KEY
#define lift(x, position) key_of(x, (Bits)KEY_FLIP)

FUNCTION Stored finish(Total total, int which, bool has_init, u64 init, i64 terms) {
  return result_of_key(has_init ? larger((Key)init, total) : total, (Bits)KEY_FLIP);
}

#elif COMBINE_minmax

typedef struct {
  Key least;
  Key greatest;
} Total;

FUNCTION Total make_total(Key least, Key greatest) {
  const Total total = {least, greatest};
  return total;
}

FUNCTION Total combine(Total a, Total b) {
  return make_total(larger(a.least, b.least), larger(a.greatest, b.greatest));
}

#define IDENTITY make_total(LOWEST_KEY, LOWEST_KEY)
#define lift(x, position) make_total(key_of(x, (Bits)~KEY_FLIP), key_of(x, (Bits)KEY_FLIP))

FUNCTION Stored finish(Total total, int which, bool has_init, u64 init, i64 terms) {
  return which == 0 ? result_of_key(total.least, (Bits)~KEY_FLIP)
                    : result_of_key(total.greatest, (Bits)KEY_FLIP);
}

#else  // argmin and argmax

#if WIDE_POSITION

typedef struct {
  i64 key;
  i64 position;
} Total;

FUNCTION Total make_total(i64 key, i64 position) {
  const Total total = {key, position};
  return total;
}

FUNCTION Total combine(Total a, Total b) {
  const bool wins = (b.key > a.key) | ((b.key == a.key) & (b.position < a.position));
  return make_total(wins ? b.key : a.key, wins ? b.position : a.position);
}

#define IDENTITY make_total(LOWEST_KEY, 0x7fffffffffffffff)
#define position_of(total) (total).position

#else  // One integer, with the key above the complement of the position: the largest wins.

typedef i64 Total;
#define make_total(key, position) ((i64)((u64)(key) << 32 | (u32) ~(position)))
#define position_of(total) ((u32) ~(total))
#define IDENTITY make_total(LOWEST_KEY, 0x7fffffff)

FUNCTION Total combine(Total a, Total b) { return a > b ? a : b; }

#endif

FUNCTION Total lift(Element x, Index position) {
  const Key key = key_of(x, (Bits)KEY_FLIP);
  return make_total(key < (Key)KEY_FIRST_NAN ? key : (Key)KEY_FIRST_NAN, position);  // NaNs tie.
}

FUNCTION Stored finish(Total total, int which, bool has_init, u64 init, i64 terms) {
  return position_of(total);
}

#endif

typedef Total Lane;

#endif
