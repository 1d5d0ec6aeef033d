#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

namespace flipfold::conformance {

/// A file that appears whole or not at all: one that is there stays as it was until `commit`, and
/// then keeps its owner, permissions, attributes and links. A pipe, a device or an open descriptor
/// is written directly, and "-" is standard output. Each member throws Error.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Whether `commit` will replace the file that is open as `descriptor`.
  bool replaces(int descriptor) const;

  void write(std::string_view bytes) const;
  void commit();

 private:
  /// Whether the new file can be renamed over the old with nothing lost but the old contents.
  bool take_over_identity() const;
  void copy_over_target();

  std::filesystem::path path_;
  std::filesystem::path target_;  ///< Empty if it is written directly.
  std::string temporary_;         ///< Empty while the new file has no name.
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces);

/// Throws now what an OutputFile would throw for a bad path, so that no long run is lost to one.
void check_writable(const std::filesystem::path& path);

/// Whether an OutputFile adds to what is there, so that it can be written only once.
bool is_stream(const std::filesystem::path& path);
bool is_standard_output(const std::filesystem::path& path);

}  // namespace flipfold::conformance
