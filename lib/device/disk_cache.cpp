// A file is a line "flipfold-kernel VERSION CHECKSUM", then the key, then the binary.
#include "device/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "core/checksum.hpp"
#include "core/text.hpp"

namespace flipfold::detail::device {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "flipfold-kernel ";
constexpr std::string_view unfinished = "flipfold-new-";

/// It names files and finds damage; the folder's permissions are what keep others out.
std::string digest(std::string_view bytes) {
  return concat(std::hex, checksum(std::as_bytes(std::span(bytes))));
}

std::string header(std::string_view binary) { return concat(magic, "1 ", digest(binary), "\n"); }

/// A binary is code that will run, so it is taken only from a folder that no one else can write.
bool is_private(const fs::path& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// The folder may be one that its user keeps other things in.
bool is_ours(const fs::path& file) {
  std::string start(magic.size(), '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == magic || file.filename().string().starts_with(unfinished);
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
  const fs::path path = folder_ / digest(key);
  std::error_code ignored;
  if (fs::file_size(path, ignored) > most_bytes_) return std::nullopt;  // An error is, too.
  std::ifstream file(path, std::ios::binary);
  const std::string text = concat(file.rdbuf());
  const std::size_t start = text.find('\n') + 1;
  if (start == 0 || text.compare(start, key.size(), key) != 0) return std::nullopt;
  std::string binary = text.substr(start + key.size());
  if (!text.starts_with(header(binary))) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return binary;
}

void DiskCache::store(const std::string& key, const std::string& binary) const {
  if (!enabled() || binary.empty()) return;
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  mkdir(folder_.c_str(), S_IRWXU);
  if (!is_private(folder_)) return;

  // Renaming is atomic, so that a reader sees a whole file or none.
  std::string temporary = folder_ / concat(unfinished, "XXXXXX");
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) return;
  close(descriptor);
  std::ofstream file(temporary, std::ios::binary);
  file << header(binary) << key << binary;
  file.close();
  if (file) fs::rename(temporary, folder_ / digest(key), ignored);
  fs::remove(temporary, ignored);
  trim();
}

// Other processes may be doing the same, so any file may be gone by the time it is looked at.
void DiskCache::trim() const {
  struct File {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code ended;
  for (fs::directory_iterator at(folder_, ended); at != fs::directory_iterator();
       at.increment(ended)) {
    std::error_code error;
    const std::uintmax_t bytes = at->file_size(error);
    if (!error && is_ours(*at)) files.push_back({at->last_write_time(error), bytes, *at});
  }
  std::ranges::sort(files, std::greater(), &File::used);
  std::uintmax_t total = 0;
  for (const File& file : files) {
    total += file.bytes;
    if (total > most_bytes_) fs::remove(file.path, ended);
  }
}

}  // namespace flipfold::detail::device
