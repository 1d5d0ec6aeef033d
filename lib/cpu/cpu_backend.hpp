// The CPU back end: the reference that every device is held to.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/backend.hpp"

namespace flipfold::detail::cpu {

/// The size thresholds. Tests lower them, to reach every path with small arrays.
struct Tuning {
  /// Waking a thread costs about as long as reading this much from the second-level cache.
  std::int64_t bytes_per_thread = std::int64_t{256} << 10;
  /// An output this large would push its own input out of the cache, so it is written past it.
  std::int64_t streaming_bytes = std::int64_t{8} << 20;
};

const std::shared_ptr<Backend>& default_backend();
std::shared_ptr<Backend> make_backend(const Tuning& tuning);

/// The SIMD targets that are compiled in and that this machine runs, best first.
std::vector<std::string> simd_targets();

/// Makes the whole process use one of `simd_targets()` while it lives. No call may be running
/// when one is made or destroyed.
class ScopedSimdTarget {
 public:
  explicit ScopedSimdTarget(const std::string& name);
  ScopedSimdTarget(const ScopedSimdTarget&) = delete;
  ScopedSimdTarget& operator=(const ScopedSimdTarget&) = delete;
  ~ScopedSimdTarget();
};

}  // namespace flipfold::detail::cpu
