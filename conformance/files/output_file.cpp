#include "files/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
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

/// Returns an errno, or 0. Closes the descriptor.
int write_and_close(int descriptor, std::initializer_list<std::string_view> pieces) {
  int error = 0;
  for (std::string_view piece : pieces) {
    while (!piece.empty() && error == 0) {
      const ssize_t written = write(descriptor, piece.data(), piece.size());
      if (written >= 0) piece.remove_prefix(static_cast<std::size_t>(written));
      if (written < 0 && errno != EINTR) error = errno;
    }
  }
  if (close(descriptor) != 0 && error == 0) error = errno;
  return error;
}

/// The file that a write to `path` lands in, so that a symbolic link stays one.
fs::path resolve(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail(path, error.value());
  return resolved;
}

mode_t default_mode() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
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

void write_file(const fs::path& path, std::initializer_list<std::string_view> pieces) {
  check_writable(path);
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (const int error = descriptor < 0 ? errno : write_and_close(descriptor, pieces)) {
      fail(path, error);
    }
    return;
  }

  const fs::path target = resolve(path);
  std::string temporary = target.parent_path() / ".flipfold-XXXXXX";
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) fail(path, errno);
  fchmod(descriptor, exists ? existing.st_mode & 0777 : default_mode());
  int error = write_and_close(descriptor, pieces);
  if (error == 0 && rename(temporary.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) {
    unlink(temporary.c_str());
    fail(path, error);
  }
}

}  // namespace flipfold::conformance
