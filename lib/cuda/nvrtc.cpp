#include "cuda/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "cuda/nvrtc_search.hpp"
#include "cuda/shared_library.hpp"

namespace flipfold::detail::cuda {
struct Nvrtc::Api {
  SharedLibrary library;

  FLIPFOLD_FUNCTION(nvrtcVersion);
  FLIPFOLD_FUNCTION(nvrtcGetErrorString);
  FLIPFOLD_FUNCTION(nvrtcGetNumSupportedArchs);
  FLIPFOLD_FUNCTION(nvrtcGetSupportedArchs);
  FLIPFOLD_FUNCTION(nvrtcCreateProgram);
  FLIPFOLD_FUNCTION(nvrtcCompileProgram);
  FLIPFOLD_FUNCTION(nvrtcDestroyProgram);
  FLIPFOLD_FUNCTION(nvrtcGetProgramLogSize);
  FLIPFOLD_FUNCTION(nvrtcGetProgramLog);
  FLIPFOLD_FUNCTION(nvrtcGetPTXSize);
  FLIPFOLD_FUNCTION(nvrtcGetPTX);
  FLIPFOLD_FUNCTION(nvrtcGetCUBINSize);
  FLIPFOLD_FUNCTION(nvrtcGetCUBIN);

  void call(const auto& function, auto... arguments) const {
    const nvrtcResult result = function.unchecked(arguments...);
    if (result == NVRTC_SUCCESS) return;
    throw DeviceError(
        concat(function.name, " failed with ", nvrtcGetErrorString.unchecked(result)));
  }

  /// One of a program's outputs. A text's size counts its closing zero.
  std::string fetch(nvrtcProgram program, const auto& get_size, const auto& get) const {
    std::size_t size = 0;
    call(get_size, program, &size);
    std::string bytes(size, '\0');
    call(get, program, bytes.data());
    return bytes;
  }
};

std::string to_string(Architecture architecture) {
  return concat(architecture.is_virtual ? "compute_" : "sm_", architecture.number);
}

std::optional<Architecture> choose_architecture(int capability, const std::vector<int>& supported) {
  const auto later = std::upper_bound(supported.begin(), supported.end(), capability);
  if (later == supported.begin()) return std::nullopt;
  return Architecture{later[-1], later[-1] != capability};
}

Nvrtc::Nvrtc(int newest_major)
    : api_(
          new Api{SharedLibrary("NVRTC, from the CUDA toolkit,", nvrtc_candidates(newest_major))}) {
  // It opens this by its bare name, which fails in a folder that the system does not search.
  api_->library.load_neighbour("libnvrtc-builtins.so." + version());
}

std::string Nvrtc::version() const {
  int major = 0;
  int minor = 0;
  api_->call(api_->nvrtcVersion, &major, &minor);
  return concat(major, ".", minor);
}

std::vector<int> Nvrtc::architectures() const {
  int count = 0;
  api_->call(api_->nvrtcGetNumSupportedArchs, &count);
  std::vector<int> numbers(static_cast<std::size_t>(count));
  api_->call(api_->nvrtcGetSupportedArchs, numbers.data());
  return numbers;
}

std::string Nvrtc::compile(const std::string& source, Architecture architecture) const {
  const Api& api = *api_;
  nvrtcProgram program = nullptr;
  api.call(api.nvrtcCreateProgram, &program, source.c_str(), "flipfold.cu", 0, nullptr, nullptr);
  const std::unique_ptr<nvrtcProgram, decltype(&::nvrtcDestroyProgram)> owner(
      &program, api.nvrtcDestroyProgram.unchecked);

  // Subnormals are kept and division is exact by default. Fusing would skip a map's rounding.
  const std::string target = "--gpu-architecture=" + to_string(architecture);
  const std::array options{target.c_str(), "--std=c++17", "--fmad=false", "--disable-warnings"};
  const nvrtcResult result =
      api.nvrtcCompileProgram.unchecked(program, static_cast<int>(options.size()), options.data());
  if (result != NVRTC_SUCCESS) {
    const std::string log = api.fetch(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
    throw DeviceError(concat("a kernel did not compile for ", to_string(architecture), " (",
                             api.nvrtcGetErrorString.unchecked(result), "):\n", log.c_str()));
  }
  return architecture.is_virtual ? api.fetch(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX)
                                 : api.fetch(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
}

}  // namespace flipfold::detail::cuda
