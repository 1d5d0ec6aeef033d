#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace flipfold::conformance {

/// A file, a pipe or, for "-", standard input. It takes no more bytes than it is asked for, so
/// the rest of a pipe is left for the next program. Each member throws InvalidArgument, whose
/// message is only the cause.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Returns how many bytes it has read, which is fewer than there is room for only at the end.
  std::size_t read(std::span<char> room) const;
  std::string read(std::size_t most) const;

  /// Known only for a regular file.
  std::optional<std::int64_t> bytes_left() const;

  /// Moves forwards or back in a regular file.
  void skip(std::int64_t bytes) const;

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace flipfold::conformance
