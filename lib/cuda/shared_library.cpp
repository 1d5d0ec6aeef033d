#include "cuda/shared_library.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <utility>

#include "core/text.hpp"

namespace flipfold::detail::cuda {

SharedLibrary::SharedLibrary(std::string what, const std::vector<std::string>& paths)
    : what_(std::move(what)) {
  std::string first_failure;
  for (const std::string& path : paths) {
    handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    const char* const failure = dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread
    if (first_failure.empty()) first_failure = failure;
  }
  throw DeviceNotFound(concat(what_, " could not be loaded (", first_failure, ")"));
}

void* SharedLibrary::find(const char* symbol) const {
  void* const address = dlsym(handle_, symbol);
  if (address == nullptr) {
    throw DeviceNotFound(concat(what_, " has no ", symbol, "; CUDA 12.0 or later is needed"));
  }
  return address;
}

void SharedLibrary::load_neighbour(const std::string& name) const {
  std::array<char, PATH_MAX> folder{};
  if (dlinfo(handle_, RTLD_DI_ORIGIN, folder.data()) != 0) return;
  dlopen(concat(folder.data(), "/", name).c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace flipfold::detail::cuda
