#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace flipfold::detail::device {

/// Compiled programs, kept between processes. It never fails: whatever cannot be read whole, or
/// written, costs a compile.
class DiskCache {
 public:
  /// With an empty path, a cache that holds nothing.
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// $FLIPFOLD_CACHE_DIR, where an empty value turns the cache off; otherwise `flipfold` in
  /// $XDG_CACHE_HOME or ~/.cache.
  static DiskCache from_environment();

  bool enabled() const { return !folder_.empty(); }

  /// `key` is everything that the binary depends on. It is stored and compared in full.
  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& binary) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace flipfold::detail::device
