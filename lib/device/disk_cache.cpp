// A file is a line "flipfold-kernel VERSION CHECKSUM", then the key, then the binary.
#include "device/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "core/text.hpp"

namespace flipfold::detail::device {
namespace {

namespace fs = std::filesystem;

/// FNV-1a. It names files and finds damage; the folder's permissions are what keep others out.
std::string digest(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return concat(std::hex, hash);
}

std::string header(std::string_view binary) {
  return concat("flipfold-kernel 1 ", digest(binary), "\n");
}

/// A binary is code that will run, so it is taken only from a folder that no one else can write.
bool is_private(const fs::path& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

DiskCache DiskCache::from_environment() {
  // NOLINTBEGIN(concurrency-mt-unsafe): the library never changes the environment
  if (const char* folder = std::getenv("FLIPFOLD_CACHE_DIR")) return DiskCache(folder);
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  // NOLINTEND(concurrency-mt-unsafe)
  if (cache != nullptr && *cache != 0) return DiskCache(fs::path(cache) / "flipfold");
  return DiskCache(home != nullptr && *home != 0 ? fs::path(home) / ".cache" / "flipfold" : "");
}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  if (!enabled() || !is_private(folder_)) return std::nullopt;
  std::ifstream file(folder_ / digest(key), std::ios::binary);
  const std::string text = concat(file.rdbuf());
  const std::size_t start = text.find('\n') + 1;
  if (start == 0 || text.compare(start, key.size(), key) != 0) return std::nullopt;
  std::string binary = text.substr(start + key.size());
  if (!text.starts_with(header(binary))) return std::nullopt;
  return binary;
}

void DiskCache::store(const std::string& key, const std::string& binary) const {
  if (!enabled() || binary.empty()) return;
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  mkdir(folder_.c_str(), S_IRWXU);
  if (!is_private(folder_)) return;

  // Renaming is atomic, so that a reader sees a whole file or none.
  std::string temporary = folder_ / "new-XXXXXX";
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) return;
  close(descriptor);
  std::ofstream file(temporary, std::ios::binary);
  file << header(binary) << key << binary;
  file.close();
  if (file) fs::rename(temporary, folder_ / digest(key), ignored);
  fs::remove(temporary, ignored);
}

}  // namespace flipfold::detail::device
