// The OpenCL back end, when the runtime fails. It is a program of its own, to stand in front of the
// loader's functions.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <vector>

#include "flipfold/flipfold.hpp"
#include "opencl/opencl_driver.hpp"
#include "testing/devices.hpp"
#include "testing/memory_limit.hpp"

namespace {

cl_int buffer_error = CL_SUCCESS;
cl_int build_error = CL_SUCCESS;
cl_int launch_error = CL_SUCCESS;
/// References that have been taken and not given back, to buffers and programs.
int references = 0;

}  // namespace

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))
#define COUNTED(function, Handle, change) \
  cl_int function(Handle handle) {        \
    references += (change);               \
    return REAL(function)(handle);        \
  }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
COUNTED(clRetainMemObject, cl_mem, 1)
COUNTED(clReleaseMemObject, cl_mem, -1)
COUNTED(clRetainProgram, cl_program, 1)
COUNTED(clReleaseProgram, cl_program, -1)

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* error) {
  *error = buffer_error;
  if (buffer_error != CL_SUCCESS) return nullptr;
  cl_mem buffer = REAL(clCreateBuffer)(context, flags, size, host, error);
  references += buffer != nullptr ? 1 : 0;
  return buffer;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* error) {
  ++references;
  return REAL(clCreateProgramWithSource)(context, count, texts, lengths, error);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void(CL_CALLBACK* notify)(cl_program, void*),
                      void* data) {
  const cl_int built = REAL(clBuildProgram)(program, count, devices, options, notify, data);
  return build_error != CL_SUCCESS ? build_error : built;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint count, const cl_event* events, cl_event* done) {
  if (launch_error != CL_SUCCESS) return launch_error;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local, count, events,
                                      done);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace flipfold {
namespace {

class Fault : public testing::OnOpenCl {
 protected:
  /// On a device with no kernels and no scratch yet, and a sum that needs both.
  template <class Exception>
  void expect_survived(cl_int& fault, cl_int code, bool recovers = true) {
    constexpr int length = 300'000;
    const int before = references;
    {
      const Array<int> ones = device_with([](auto&) {}).upload(std::vector(length, 1));
      EXPECT_GT(references, before);
      fault = code;
      EXPECT_THROW(static_cast<void>(sum(ones)), Exception);
      if (recovers) {
        fault = CL_SUCCESS;
        EXPECT_EQ(sum(ones).item(), length);
      }
    }
    fault = CL_SUCCESS;
    EXPECT_EQ(references, before);
  }
};

TEST_F(Fault, NoRoomForABuffer) {
  expect_survived<OutOfMemory>(buffer_error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

TEST_F(Fault, NoRoomOnTheHostOfARuntimeForTheCpu) {
  if (driver()->traits().is_gpu()) GTEST_SKIP() << "its buffers are not in the host's memory";
  const std::vector<char> one{1};
  {
    const testing::MemoryLimit limit(256 << 20);
    EXPECT_THROW(copy(device().allocate<char>({1 << 30}).view().slice(0, 0, 1), one), OutOfMemory);
  }
  EXPECT_EQ(device().upload(one).item(), 1);
}

// A runtime may put off allocating until a buffer's first use.
TEST_F(Fault, NoRoomAtLaunch) {
  expect_survived<OutOfMemory>(launch_error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

TEST_F(Fault, NoRoomToCompile) { expect_survived<OutOfMemory>(build_error, CL_OUT_OF_HOST_MEMORY); }

TEST_F(Fault, AFailedCompile) {
  expect_survived<DeviceError>(build_error, CL_BUILD_PROGRAM_FAILURE);
}

TEST_F(Fault, ALostDevice) {
  expect_survived<DeviceLost>(launch_error, CL_DEVICE_NOT_AVAILABLE, false);
}

}  // namespace
}  // namespace flipfold
