// The OpenCL back end, when the runtime fails. It is a program of its own, to stand in front of the
// loader's functions.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "opencl/opencl_driver.hpp"
#include "testing/devices.hpp"
#include "testing/memory_limit.hpp"
#include "testing/refusal.hpp"

namespace {

cl_int buffer_error = CL_SUCCESS;
cl_int build_error = CL_SUCCESS;
cl_int launch_error = CL_SUCCESS;
/// References that have been taken and not given back, to buffers and programs.
int references = 0;
int buffers_made = 0;
/// What the device is to say of itself, in place of the truth.
std::map<cl_device_info, std::string> false_answers;
bool compiler_throws = false;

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
  ++buffers_made;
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
  if (compiler_throws) throw std::bad_alloc();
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

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value,
                       size_t* size) {
  if (!false_answers.contains(name)) return REAL(clGetDeviceInfo)(device, name, room, value, size);
  const std::string& answer = false_answers[name];
  if (size != nullptr) *size = answer.size() + 1;
  if (value != nullptr) std::memcpy(value, answer.c_str(), answer.size() + 1);
  return CL_SUCCESS;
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

TEST_F(Fault, ScratchThatFailedAtLaunchIsNotUsedAgain) {
  const Array<int> ones = device().upload(std::vector(300'000, 1));
  Array<std::int64_t> total = device().allocate<std::int64_t>({});
  const PreparedCall prepared = prepare_reduce(Op::sum, total, ones);
  const std::function<void()> direct = [&] { sum(total, ones); };
  for (const auto& call : {direct, std::function<void()>(std::cref(prepared))}) {
    launch_error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    EXPECT_THROW(call(), OutOfMemory);
    launch_error = CL_SUCCESS;
    buffers_made = 0;
    call();
    EXPECT_GT(buffers_made, 0);
    EXPECT_EQ(total.item(), 300'000);
  }
}

TEST_F(Fault, TooLittleRoomForTheCompilerIsFoundBeforeItStarts) {
  const Array<int> ones = device_with([](auto&) {}).upload(std::vector(9, 1));
  {
    const testing::MemoryLimit limit(40 << 20);
    EXPECT_THROW(static_cast<void>(sum(ones)), OutOfMemory);
  }
  EXPECT_EQ(sum(ones).item(), 9);
}

TEST_F(Fault, ACompilerThatRunsOutOfMemoryIsNotEnteredAgain) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // The runtime is lost to the whole process.
  const auto run_out = [&] {
    const Array<int> ones = device_with([](auto&) {}).upload(std::vector(9, 1));
    compiler_throws = true;
    const auto add = [&] { static_cast<void>(sum(ones)); };
    std::cerr << testing::refusal<OutOfMemory>(add) << testing::refusal<DeviceLost>(add);
    std::_Exit(0);
  };
  EXPECT_EXIT(run_out(), ::testing::ExitedWithCode(0), "inside the OpenCL compiler.*earlier");
}

TEST_F(Fault, ADeviceThatLacksWhatTheKernelsNeedIsNotOffered) {
  const auto expect_absent = [](const std::string& reason) {
    const std::string said = testing::refusal<DeviceNotFound>([] { Device::open("opencl"); });
    EXPECT_NE(said.find(reason), std::string::npos) << said;
    EXPECT_NE(Device::list().absent.at(0).reason.find(reason), std::string::npos);
    false_answers.clear();
  };
  false_answers = {{CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.1 "}};
  expect_absent("needs OpenCL C 1.2");
  false_answers = {{CL_DEVICE_PROFILE, "EMBEDDED_PROFILE"}};
  expect_absent("no 64-bit integers");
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
