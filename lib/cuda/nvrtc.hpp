// NVIDIA's run-time compiler. It needs neither a GPU nor a driver.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace flipfold::detail::cuda {

/// What to compile for: a compute capability, as in 90 for 9.0.
struct Architecture {
  int number;
  /// PTX, which the driver can finish for any later GPU, and not machine code.
  bool is_virtual = false;
};

/// As in "sm_90" or "compute_90".
std::string to_string(Architecture architecture);

/// For a GPU of this capability, from the `supported` in rising order. None if it is too old.
std::optional<Architecture> choose_architecture(int capability, const std::vector<int>& supported);

class Nvrtc {
 public:
  /// Opens the first of `nvrtc_candidates` that loads. Throws DeviceNotFound.
  explicit Nvrtc(int newest_major);

  /// As in "13.0".
  std::string version() const;
  std::vector<int> architectures() const;

  /// What cuModuleLoadData takes. Throws DeviceError, with the compiler's log.
  std::string compile(const std::string& source, Architecture architecture) const;

 private:
  struct Api;
  std::shared_ptr<const Api> api_;
};

}  // namespace flipfold::detail::cuda
