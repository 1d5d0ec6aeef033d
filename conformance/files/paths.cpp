#include "files/paths.hpp"

#include <sys/stat.h>

#include <charconv>
#include <string>

namespace flipfold::conformance {
namespace {

namespace fs = std::filesystem;

/// As in Linux.
constexpr int most_links = 40;

bool is_folder_of_descriptors(const fs::path& folder) {
  std::error_code ignored;
  return fs::equivalent(folder, "/proc/self/fd", ignored) ||
         fs::equivalent(folder, "/proc/thread-self/fd", ignored);
}

}  // namespace

fs::path follow_links(const fs::path& path, std::error_code& error) {
  fs::path at = fs::absolute(path, error);
  for (int links = 0; !error && links < most_links; ++links) {
    const fs::path folder = fs::canonical(at.parent_path(), error);
    if (error) return {};
    at = folder / at.filename();
    std::error_code absent;
    if (is_folder_of_descriptors(folder) || !fs::is_symlink(at, absent)) return at;
    at = folder / fs::read_symlink(at, error);
  }
  if (!error) error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
  return {};
}

std::optional<int> descriptor_named_by(const fs::path& path, int dash) {
  if (path == "-") return dash;
  std::error_code error;
  const fs::path end = follow_links(path, error);
  if (error || !is_folder_of_descriptors(end.parent_path())) return std::nullopt;
  const std::string name = end.filename();
  int number = 0;
  const char* const last = name.data() + name.size();
  if (name.empty() || std::from_chars(name.data(), last, number).ptr != last) return std::nullopt;
  return number;
}

bool is_open_as(const fs::path& path, int descriptor) {
  struct stat named{};
  struct stat opened{};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

}  // namespace flipfold::conformance
