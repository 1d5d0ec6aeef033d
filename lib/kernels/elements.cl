// From an element to a term. The host names the types: `Element` in memory, `Work` for arithmetic
// (unsigned if an integer, so that it wraps) and `Result` in memory. WIDEN and NARROW are the
// conversions between them.

FUNCTION u16 round_to_bf16(f32 x) {
  const u32 bits = f32_to_bits(x);
  if ((bits & 0x7fffffffu) > 0x7f800000u) return 0x7fc0;
  return (u16)((bits + 0x7fffu + ((bits >> 16) & 1u)) >> 16);
}

FUNCTION Work mapped(Element x) {
#if defined(MAP_nonzero)
  return (x & (Element)NONZERO_MASK) != 0 ? 1 : 0;
#elif defined(MAP_square)
  return (Work)(1u * WIDEN(x) * WIDEN(x));  // 1u keeps a narrow integer from becoming signed.
#elif defined(MAP_abs) && FLOAT_WORK
  return float_abs(WIDEN(x));
#elif defined(MAP_abs)
  return (Work)unsigned_abs(x);
#else
  return WIDEN(x);
#endif
}
