#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace flipfold::detail::device {

/// Compiled programs, kept between processes. It never fails: whatever cannot be read whole, or
/// written, costs a compile.
class DiskCache {
 public:
  /// Room for a few thousand kernels.
  static constexpr std::uintmax_t default_bytes = std::uintmax_t{256} << 20;

  /// With an empty path, a cache that holds nothing. Past `most_bytes`, what was used longest ago
  /// goes.
  explicit DiskCache(std::filesystem::path folder, std::uintmax_t most_bytes = default_bytes)
      : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  /// $FLIPFOLD_CACHE_DIR, where an empty value turns the cache off; otherwise `flipfold` in
  /// $XDG_CACHE_HOME or ~/.cache.
  static DiskCache from_environment();

  bool enabled() const { return !folder_.empty(); }

  /// `key` is everything that the binary depends on. It is stored and compared in full.
  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& binary) const;

 private:
  void trim() const;

  std::filesystem::path folder_;
  std::uintmax_t most_bytes_;
};

}  // namespace flipfold::detail::device
