// The emulator's modules and launches.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>

#include "api.hpp"
#include "core/default_arithmetic.hpp"
#include "grid.hpp"
#include "image.hpp"
#include "testing/scratch_folder.hpp"

struct CUfunc_st : std::enable_shared_from_this<CUfunc_st> {
  CUctx_st* context = nullptr;
  emulator::Kernel kernel{};
  std::span<const std::byte> mapping;
};

struct CUmod_st {
  std::unique_ptr<void, int (*)(void*)> library{nullptr, dlclose};
  std::shared_ptr<CUfunc_st> function = std::make_shared<CUfunc_st>();
};

using emulator::current_context;
using emulator::guarded;
using emulator::require;

namespace {

constexpr std::ptrdiff_t max_static_shared_bytes = 48 << 10;

void* open_library(const void* image) {
  emulator::ImageHeader header;
  std::memcpy(&header, image, sizeof header);
  require(header.magic == header.expected, CUDA_ERROR_INVALID_IMAGE, "not the emulator's image");
  // dlopen takes a path that it has seen for the library that it had.
  const flipfold::testing::ScratchFolder folder;
  const auto path = folder.path() / std::to_string(++emulator_ledger()->modules);
  std::ofstream(path, std::ios::binary)
      << std::string_view(static_cast<const char*>(image) + sizeof header, header.library_bytes);
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    throw emulator::Fault{CUDA_ERROR_INVALID_IMAGE, dlerror()};  // NOLINT(concurrency-mt-unsafe)
  return library;
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* loaded, const void* image) {
  return guarded([&] {
    emulator::forbid_during_capture();
    auto module = std::make_unique<CUmod_st>();
    module->library.reset(open_library(image));
    const void* const exported = dlsym(module->library.get(), "emulator_kernel");
    Dl_info place{};
    dladdr(exported, &place);

    CUfunc_st& function = *module->function;
    function.context = &current_context();
    function.kernel = *static_cast<const emulator::Kernel*>(exported);
    // The code and the constants, which the linker puts before what it has to relocate.
    function.mapping = {static_cast<const std::byte*>(place.dli_fbase),
                        static_cast<const std::byte*>(exported)};
    require(function.kernel.shared_end - function.kernel.shared_begin <= max_static_shared_bytes,
            CUDA_ERROR_INVALID_IMAGE, "the shared memory is past CUDA's limits");
    *loaded = module.release();
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return guarded([&] { delete module; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return guarded([&] {
    require(std::string_view(name) == "run", CUDA_ERROR_NOT_FOUND, "no such kernel");
    *function = module->function.get();
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return guarded([&] {
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CUDA_ERROR_NOT_SUPPORTED,
            "no such attribute here");
    *value = std::min<int>(function->kernel.max_threads, emulator::max_block_threads);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  return guarded([&] {
    require(function->context == &current_context(), CUDA_ERROR_INVALID_HANDLE,
            "the kernel is another context's");
    require(shared_bytes == 0 && extra == nullptr, CUDA_ERROR_NOT_SUPPORTED,
            "no dynamic shared memory or packed parameters here");
    const emulator::Grid grid(function->kernel, function->mapping, function->context->ordinal,
                              {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, parameters);
    emulator::stream_at(stream).submit([grid, loaded = function->weak_from_this()] {
      require(!loaded.expired(), CUDA_ERROR_LAUNCH_FAILED,
              "the module was unloaded before its launch ran");
      const flipfold::detail::DefaultArithmetic
          arithmetic;  // A GPU does not share the host's mode.
      grid.run();
    });
    ++emulator_ledger()->launches;
  });
}
