// A kernel of your own that uses the collectives: it divides each row by the row's length.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <cstdio>
#include <flipfold/collectives.hpp>
#include <string>
#include <vector>

namespace ff = flipfold;

constexpr const char* normalise = R"(
#define ADD(a, b) ((a) + (b))
FLIPFOLD_DEFINE_COLLECTIVES(sums, float, ADD)

__kernel void normalise(__global float* rows, int length, __local float* scratch) {
  __global float* row = rows + get_group_id(0) * length;
  float squares;
  FLIPFOLD_JOINT_REDUCE_INIT(sums, squares, scratch, i, length, row[i] * row[i], 0);
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int i = get_local_id(0); i < length; i += get_local_size(0)) row[i] /= sqrt(squares);
})";

int main() try {
  if (cl_uint platforms = 0; clGetPlatformIDs(0, nullptr, &platforms) != CL_SUCCESS) return 77;
  std::vector<float> rows{3, 0, 4, 1, 2, 2};
  const cl::Buffer buffer(rows.begin(), rows.end(), false);
  const std::size_t group_size = 5;

  const cl::Program program(std::string(ff::collectives::source()) + normalise, true);
  cl::Kernel kernel(program, "normalise");
  kernel.setArg(2, cl::Local(ff::collectives::opencl_scratch_bytes(sizeof(float), group_size)));

  kernel.setArg(0, buffer);
  kernel.setArg(1, 3);
  cl::CommandQueue::getDefault().enqueueNDRangeKernel(kernel, cl::NullRange, 2 * group_size,
                                                      group_size);
  cl::copy(buffer, rows.begin(), rows.end());
  std::printf("%.2f %.2f\n", rows[2], rows[3]);  // prints: 0.80 0.33
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
