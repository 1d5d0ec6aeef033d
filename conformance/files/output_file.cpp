#include "files/output_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "files/paths.hpp"

namespace flipfold::conformance {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, int error, std::string_view more = "") {
  throw Error(detail::concat("cannot write ", quote(path.string()), ": ",
                             std::generic_category().message(error), more));
}

fs::path target_of(const fs::path& path) {
  std::error_code error;
  const fs::path target = follow_links(path, error);
  if (error) fail(path, error.value());
  return target;
}

/// A file that the shell has opened for this program is written there, whatever it is called.
std::optional<int> descriptor_for(const fs::path& path) {
  if (const auto named = descriptor_named_by(path, STDOUT_FILENO)) return named;
  for (const int standard : {STDOUT_FILENO, STDERR_FILENO}) {
    if (is_open_as(path, standard)) return standard;
  }
  return std::nullopt;
}

std::string name_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / detail::concat(".flipfold-", std::hex, random(), random());
}

/// Access control lists are among them.
bool copy_extended_attributes(const fs::path& from, int to) {
  std::string names(1 << 16, '\0');  // Linux's limit, for the list and for a value.
  std::string value(1 << 16, '\0');
  const ssize_t length = listxattr(from.c_str(), names.data(), names.size());
  if (length < 0) return errno == ENOTSUP;
  names.resize(static_cast<std::size_t>(length));
  fremovexattr(to, "system.posix_acl_access");  // The folder may have given it one.
  for (const std::string_view name : split(names, {"\0", 1})) {
    const std::string key(name);
    const ssize_t size = getxattr(from.c_str(), key.c_str(), value.data(), value.size());
    if (size < 0 || fsetxattr(to, key.c_str(), value.data(), size, 0) != 0) return false;
  }
  return true;
}

/// Returns 0, or the error. It takes the room first, so that a full disk changes nothing.
int overwrite(int to, int from, bool& has_begun) {
  const off_t size = lseek(from, 0, SEEK_END);
  if (size > 0 && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != ENOTSUP)
    return errno;
  has_begun = true;
  for (off_t at = 0; at < size;) {
    if (sendfile(to, from, &at, static_cast<std::size_t>(size - at)) <= 0) return errno;
  }
  return ftruncate(to, size) == 0 && fsync(to) == 0 ? 0 : errno;
}

}  // namespace

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return descriptor_for(path) || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored));
}

bool is_standard_output(const fs::path& path) {
  return !is_open_as("/dev/null", STDOUT_FILENO) &&
         (descriptor_for(path) == STDOUT_FILENO || is_open_as(path, STDOUT_FILENO));
}

void check_writable(const fs::path& path) {
  if (path.empty()) fail(path, ENOENT);
  if (const auto descriptor = descriptor_for(path)) {
    const int flags = fcntl(*descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) fail(path, EBADF);
    return;
  }
  struct stat existing{};
  if (stat(path.c_str(), &existing) == 0) {
    if (S_ISDIR(existing.st_mode)) fail(path, EISDIR);
    if (access(path.c_str(), W_OK) != 0) fail(path, errno);
    if (!S_ISREG(existing.st_mode)) return;
  }
  if (access((target_of(path).parent_path() / "").c_str(), W_OK) != 0) fail(path, errno);
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  check_writable(path_);
  if (is_stream(path_)) {
    const std::optional<int> named = descriptor_for(path_);
    descriptor_ =
        named ? fcntl(*named, F_DUPFD_CLOEXEC, 3) : open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail(path_, errno);
    return;
  }

  // A file with no name leaves nothing behind, however the process ends. Not every system has them.
  target_ = target_of(path_);
  const mode_t mode = fs::exists(target_) ? 0600 : 0666;
  if (access("/proc/self/fd", F_OK) == 0)
    descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  if (descriptor_ < 0) {
    temporary_ = name_beside(target_);
    descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
  }
  if (descriptor_ < 0) fail(path_, errno);
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

bool OutputFile::replaces(int descriptor) const {
  return !target_.empty() && is_open_as(target_, descriptor);
}

void OutputFile::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (pollfd ready{descriptor_, POLLOUT, 0}; errno == EAGAIN) {
      poll(&ready, 1, -1);  // Whoever made the pipe chose that it does not block.
    } else if (errno != EINTR) {
      fail(path_, errno);
    }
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
  if (!take_over_identity()) return copy_over_target();
  if (rename(temporary_.c_str(), target_.c_str()) != 0) {
    if (errno == EBUSY) return copy_over_target();  // A container has it mounted by itself.
    fail(path_, errno);
  }
  temporary_.clear();
}

bool OutputFile::take_over_identity() const {
  struct stat old{};
  if (stat(target_.c_str(), &old) != 0) return true;
  return old.st_nlink == 1 && fchown(descriptor_, old.st_uid, old.st_gid) == 0 &&
         copy_extended_attributes(target_, descriptor_) &&
         fchmod(descriptor_, old.st_mode & 07777) == 0;
}

// This is not atomic. So signals wait, and the new file stays beside the old until the end.
void OutputFile::copy_over_target() {
  const int target = open(target_.c_str(), O_WRONLY | O_CLOEXEC);
  if (target < 0) fail(path_, errno);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  bool has_begun = false;
  const int error = overwrite(target, descriptor_, has_begun);
  close(target);
  const bool is_needed = error != 0 && has_begun;
  const std::string whole = std::exchange(temporary_, "");
  if (!is_needed) unlink(whole.c_str());
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) fail(path_, error, is_needed ? "; its new contents are in " + quote(whole) : "");
}

void write_file(const fs::path& path, std::initializer_list<std::string_view> pieces) {
  OutputFile file(path);
  for (const std::string_view piece : pieces) file.write(piece);
  file.commit();
}

}  // namespace flipfold::conformance
