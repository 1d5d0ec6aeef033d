// Each group multiplies ROUNDS rows of BLOCK matrices, by the collective or else by a leader that
// folds them all. Every work-item gets each product, and uses it for the next row.

typedef struct {
  u32 a, b, c, d;
} Matrix;

FUNCTION Matrix multiply(Matrix x, Matrix y) {
  const Matrix product = {x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d, x.c * y.a + x.d * y.c,
                          x.c * y.b + x.d * y.d};
  return product;
}

#if SERIAL
FUNCTION Matrix matrices_reduce_over_group(LOCAL Matrix* scratch, Matrix value) {
  scratch[thread_id()] = value;
  FLIPFOLD_BARRIER();
  if (thread_id() == 0) {
    for (int i = 1; i < BLOCK; ++i) value = multiply(value, scratch[i]);
    scratch[0] = value;
  }
  FLIPFOLD_BARRIER();
  value = scratch[0];
  FLIPFOLD_BARRIER();
  return value;
}
#else
FLIPFOLD_DEFINE_COLLECTIVES(matrices, Matrix, multiply)
#endif

KERNEL void run(GLOBAL Matrix* output, GLOBAL const Matrix* unused, u64 seed) {
  LOCAL_ARRAY Matrix scratch[BLOCK];
  Matrix product = {1, (u32)seed, 0, 1};
  for (int round = 0; round < ROUNDS; ++round) {
    const u32 x = product.b + (u32)thread_id();
    const u32 y = product.c ^ (u32)group_id();
    const Matrix mine = {1 + x * y, x, y, 1};  // Its determinant is 1, so products never die out.
    product = matrices_reduce_over_group(scratch, mine);
  }
  if (thread_id() == BLOCK - 1) output[group_id()] = product;
}
