#include "files/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/text.hpp"
#include "files/paths.hpp"

namespace flipfold::conformance {
namespace {

[[noreturn]] void fail() {
  detail::refuse(errno == EISDIR ? "it is a folder" : std::generic_category().message(errno));
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) {
  const std::optional<int> named = descriptor_named_by(path, STDIN_FILENO);
  descriptor_ =
      named ? fcntl(*named, F_DUPFD_CLOEXEC, 3) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail();
}

InputFile::~InputFile() { close(descriptor_); }

std::size_t InputFile::read(std::span<char> room) const {
  std::size_t done = 0;
  while (done < room.size()) {
    const ssize_t count = ::read(descriptor_, room.data() + done, room.size() - done);
    if (count == 0) break;
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (pollfd ready{descriptor_, POLLIN, 0}; errno == EAGAIN) {
      poll(&ready, 1, -1);  // Whoever made the pipe chose that it does not block.
    } else if (errno != EINTR) {
      fail();
    }
  }
  return done;
}

std::string InputFile::read(std::size_t most) const {
  std::string bytes(most, '\0');
  bytes.resize(read(bytes));
  return bytes;
}

void InputFile::skip(std::int64_t bytes) const {
  if (lseek(descriptor_, bytes, SEEK_CUR) < 0) fail();
}

std::optional<std::int64_t> InputFile::bytes_left() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size - lseek(descriptor_, 0, SEEK_CUR);
}

}  // namespace flipfold::conformance
