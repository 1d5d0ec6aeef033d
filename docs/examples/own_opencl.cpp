// flipfold on a program's own OpenCL buffer and queue.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <flipfold/flipfold.hpp>
#include <flipfold/opencl.hpp>
#include <iostream>

namespace ff = flipfold;

int main() try {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr) != CL_SUCCESS) {
    return 77;
  }
  cl_context context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, id, 0, nullptr);
  std::array<float, 7> host{0, 1, 2, 3, 4, 5, 6};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof host, nullptr, nullptr);
  std::array<cl_event, 1> written{};
  clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof host, host.data(), 0, nullptr,
                       written.data());

  auto device = ff::opencl::device(queue);
  auto matrix = ff::opencl::view<float>(device, buffer, 4, {2, 3});  // from byte 4
  cl_event done = nullptr;
  ff::reverse(matrix, {.dims = {1}, .queue = ff::opencl::queue(queue, written, &done)});

  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof host, host.data(), 1, &done, nullptr);
  std::cout << host[1] << " " << host[4] << "\n";  // prints: 3 6
  clReleaseEvent(done);
  clReleaseEvent(written[0]);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
} catch (const ff::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
