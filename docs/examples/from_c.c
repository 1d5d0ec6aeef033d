#include <flipfold/flipfold.h>
#include <stdio.h>

static int fail(void) {
  fprintf(stderr, "%s\n", flipfold_last_error());
  return 1;
}

int main(void) {
  float numbers[2][3] = {{1, 2, 3}, {4, 5, 6}};
  float totals[2];
  int64_t shape[] = {2, 3};
  DLTensor matrix = {numbers, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0};
  DLTensor rows = {totals, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, NULL, 0};
  int64_t dim = 1;
  flipfold_reduce_options options = {.struct_size = sizeof options, .dims = &dim, .dim_count = 1};

  if (flipfold_reverse(&matrix, &matrix, NULL) != FLIPFOLD_OK) return fail();
  if (flipfold_reduce(FLIPFOLD_SUM, &rows, &matrix, &options) != FLIPFOLD_OK) return fail();
  printf("%g %g\n", totals[0], totals[1]);  // prints: 15 6

  dim = 2;
  if (flipfold_reduce(FLIPFOLD_SUM, &rows, &matrix, &options) == FLIPFOLD_INVALID_ARGUMENT)
    printf("%.16s\n", flipfold_last_error());  // prints: dims names dim 2
  return 0;
}
