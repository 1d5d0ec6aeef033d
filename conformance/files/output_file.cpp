#include "files/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <string>
#include <system_error>

#include "cases/words.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, int error) {
  throw Error(detail::concat("cannot write ", quote(path.string()), ": ",
                             std::generic_category().message(error)));
}

/// The file that a write to `path` lands in, so that a symbolic link stays one.
fs::path resolve(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail(path, error.value());
  return resolved;
}

std::string name_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / detail::concat(".flipfold-", std::hex, random(), random());
}

}  // namespace

void check_writable(const fs::path& path) {
  if (path.empty()) fail(path, ENOENT);
  struct stat existing{};
  if (stat(path.c_str(), &existing) == 0) {
    if (S_ISDIR(existing.st_mode)) fail(path, EISDIR);
    if (access(path.c_str(), W_OK) != 0) fail(path, errno);
    if (!S_ISREG(existing.st_mode)) return;
  }
  if (access(resolve(path).parent_path().c_str(), W_OK) != 0) fail(path, errno);
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  check_writable(path_);
  struct stat existing{};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail(path_, errno);
    return;
  }

  // A file with no name leaves nothing behind, however the process ends. Not every system has them.
  target_ = resolve(path_);
  if (access("/proc/self/fd", F_OK) == 0)
    descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    temporary_ = name_beside(target_);
    descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) fail(path_, errno);
  if (exists) fchmod(descriptor_, existing.st_mode & 0777);
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    if (written < 0 && errno != EINTR) fail(path_, errno);
  }
}

void OutputFile::commit() {
  if (target_.empty()) return;
  // Some file systems find only now that they are full.
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail(path_, errno);
  if (temporary_.empty()) {
    const std::string name = name_beside(target_);
    const std::string nameless = detail::concat("/proc/self/fd/", descriptor_);
    if (linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
      fail(path_, errno);
    temporary_ = name;
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail(path_, errno);
  temporary_.clear();
}

void write_file(const fs::path& path, std::initializer_list<std::string_view> pieces) {
  OutputFile file(path);
  for (const std::string_view piece : pieces) file.write(piece);
  file.commit();
}

}  // namespace flipfold::conformance
