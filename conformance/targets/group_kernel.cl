// A user's kernel, as spec/custom.md describes it. OpenCL has the macros, and CUDA the templates.
// The host defines Value, MAP, COMBINE, SIZE, and whether it is JOINT and HAS_INIT.

typedef struct {
  i64 out_offset;
  i64 out_stride;
  i64 in_offset;
  i64 row_stride;
  i64 term_stride;
  i64 rows;
  i64 terms;
  i64 init;
} Arguments;

// Not a pointer, and not to the elements themselves.
typedef struct Terms {
  GLOBAL const u8* first;
  i64 stride;
  i64 index;
#ifdef __CUDACC__
  using value_type = Value;
  __device__ Value operator[](i64 i) const {
    return MAP(*(const Value*)(first + (index + i) * stride));
  }
  __device__ i64 operator-(const Terms& other) const { return index - other.index; }
#endif
} Terms;

#ifdef __CUDACC__

#define GROUP_KERNEL extern "C" __global__ __launch_bounds__(SIZE, 1)
#define DECLARE_SCRATCH __shared__ flipfold::Scratch<Value, SIZE> scratch[1]

FUNCTION Value reduce_row(void* scratch, Terms row, i64 count, Value init) {
  const auto op = [](Value a, Value b) { return COMBINE(a, b); };
  const Terms end = {row.first, row.stride, count};
  if (JOINT)
    return HAS_INIT ? flipfold::joint_reduce(scratch, row, end, init, op)
                    : flipfold::joint_reduce(scratch, row, end, op);
  const Value mine = row[FLIPFOLD_GROUP_RANK];
  return HAS_INIT ? flipfold::reduce_over_group(scratch, mine, init, op)
                  : flipfold::reduce_over_group(scratch, mine, op);
}

#else

#define GROUP_KERNEL __kernel
#define DECLARE_SCRATCH __local Value scratch[FLIPFOLD_SCRATCH_SLOTS(SIZE)]
#define TERM(i) MAP(*(__global const Value*)(row.first + (i) * row.stride))

FLIPFOLD_DEFINE_COLLECTIVES(values, Value, COMBINE)

FUNCTION Value reduce_row(__local Value* scratch, Terms row, i64 count, Value init) {
  Value total = init;
#if JOINT && HAS_INIT
  FLIPFOLD_JOINT_REDUCE_INIT(values, total, scratch, i, count, TERM(i), init);
#elif JOINT
  FLIPFOLD_JOINT_REDUCE(values, total, scratch, i, count, TERM(i));
#elif HAS_INIT
  total = values_reduce_over_group_init(scratch, TERM(FLIPFOLD_GROUP_RANK), init);
#else
  total = values_reduce_over_group(scratch, TERM(FLIPFOLD_GROUP_RANK));
#endif
  return total;
}

#endif

GROUP_KERNEL void run(GLOBAL u8* output, GLOBAL const u8* input, Arguments a) {
  DECLARE_SCRATCH;
  Value init;
  for (int i = 0; i < sizeof init; ++i) ((u8*)&init)[i] = (u8)(a.init + i);
  for (i64 r = 0; r < a.rows; ++r) {
    const Terms row = {input + a.in_offset + r * a.row_stride, a.term_stride, 0};
    const Value total = reduce_row(scratch, row, a.terms, init);
    if (r % SIZE == FLIPFOLD_GROUP_RANK)
      *(GLOBAL Value*)(output + a.out_offset + r * a.out_stride) = total;
  }
}
