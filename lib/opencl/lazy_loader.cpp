// Stands in for libOpenCL in the Python package, which must import on a machine that has none. Each
// function calls the real one of that name, from a library that is opened at the first call.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <type_traits>

namespace {

void* real_function(const char* name) {
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  return loader == nullptr ? nullptr : dlsym(loader, name);
}

template <const char* Name, class Result, class... Parameters>
Result forward(Parameters... arguments) {
  static const auto real = reinterpret_cast<Result (*)(Parameters...)>(real_function(Name));
  // With no platform, there is nothing to pass to any other function.
  if constexpr (std::is_same_v<Result, cl_int>) {
    if (real == nullptr) return CL_PLATFORM_NOT_FOUND_KHR;
  }
  return real(arguments...);
}

}  // namespace

// An indirect function can be defined without repeating its parameters.
// NOLINTBEGIN(bugprone-macro-parentheses,readability-identifier-naming,readability-redundant-*)
#define FORWARD(function)                                                                     \
  static constexpr char name_of_##function[] = #function;                                     \
  extern "C" decltype(function)* resolve_##function() { return forward<name_of_##function>; } \
  extern "C" [[gnu::ifunc("resolve_" #function)]] decltype(function) function

FORWARD(clBuildProgram);
FORWARD(clCreateBuffer);
FORWARD(clCreateCommandQueue);
FORWARD(clCreateContext);
FORWARD(clCreateKernel);
FORWARD(clCreateProgramWithBinary);
FORWARD(clCreateProgramWithSource);
FORWARD(clEnqueueBarrierWithWaitList);
FORWARD(clEnqueueMarkerWithWaitList);
FORWARD(clEnqueueNDRangeKernel);
FORWARD(clEnqueueReadBuffer);
FORWARD(clEnqueueWriteBuffer);
FORWARD(clFinish);
FORWARD(clFlush);
FORWARD(clGetCommandQueueInfo);
FORWARD(clGetDeviceIDs);
FORWARD(clGetDeviceInfo);
FORWARD(clGetEventInfo);
FORWARD(clGetKernelWorkGroupInfo);
FORWARD(clGetMemObjectInfo);
FORWARD(clGetPlatformIDs);
FORWARD(clGetPlatformInfo);
FORWARD(clGetProgramBuildInfo);
FORWARD(clGetProgramInfo);
FORWARD(clReleaseCommandQueue);
FORWARD(clReleaseContext);
FORWARD(clReleaseDevice);
FORWARD(clReleaseEvent);
FORWARD(clReleaseKernel);
FORWARD(clReleaseMemObject);
FORWARD(clReleaseProgram);
FORWARD(clRetainCommandQueue);
FORWARD(clRetainContext);
FORWARD(clRetainDevice);
FORWARD(clRetainMemObject);
FORWARD(clRetainProgram);
FORWARD(clSetKernelArg);
// NOLINTEND(bugprone-macro-parentheses,readability-identifier-naming,readability-redundant-*)
