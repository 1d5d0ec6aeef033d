// The adapter of docs/adapters.md.
//
// usage: adapter KERNEL.cl [BUILD_OPTIONS]
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <flipfold_adapter.hpp>
#include <fstream>
#include <iostream>
#include <iterator>

namespace ff = flipfold::adapter;

struct SumRows : ff::Adapter<cl::Buffer> {
  SumRows(const char* path, const char* options) {
    std::ifstream file(path);
    cl::Program program(std::string(std::istreambuf_iterator<char>(file), {}));
    if (clBuildProgram(program(), 0, nullptr, options, nullptr, nullptr) != CL_SUCCESS) {
      std::cerr << program.getBuildInfo<CL_PROGRAM_BUILD_LOG>().at(0).second;
    }
    kernel = cl::Kernel(program, "sum_rows");
  }
  ff::Description describe() override {
    return {.name = "sum_rows",
            .version = "1",
            .supports = {"ops=sum types=i32 results=input dims=omitted,last forms=into "
                         "options=keepdims layouts=offset out_layouts=offset checks=none"},
            .device = "opencl:0"};
  }
  Buffer upload(const std::byte* bytes, std::size_t size) override {
    return {CL_MEM_COPY_HOST_PTR, size, const_cast<std::byte*>(bytes)};
  }
  void run(const Call& call) override {
    const cl_long rows = call.destination.size();
    cl::KernelFunctor<cl::Buffer, cl_long, cl::Buffer, cl_long, cl_long> launch(kernel);
    launch({cl::NDRange(64 * rows), cl::NDRange(64)}, *call.destination.buffer,
           call.destination.offset / 4, *call.source.buffer, call.source.offset / 4,
           call.source.size() / rows);
  }
  void synchronize() override { cl::finish(); }
  void download(const Buffer& buffer, std::byte* bytes, std::size_t size) override {
    cl::enqueueReadBuffer(buffer, CL_TRUE, 0, size, bytes);
  }
  cl::Kernel kernel;
};

int main(int argc, char** argv) {
  return ff::serve<SumRows>(argc > 1 ? argv[1] : "", argc > 2 ? argv[2] : "");
}
