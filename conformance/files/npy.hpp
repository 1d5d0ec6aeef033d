#pragma once

#include <filesystem>
#include <memory>

#include "files/input_file.hpp"
#include "files/npy_header.hpp"
#include "flipfold/device.hpp"

namespace flipfold::conformance {

/// A .npy file on a device, with the strides that it has in the file.
struct NpyFile {
  NpyHeader header;
  Array<std::byte> bytes;
  /// Just past the array. Calling numpy.save again on one file puts further arrays there.
  std::unique_ptr<InputFile> rest;

  AnyView view() { return bytes.view().reinterpret(header.layout()); }

  /// Makes the numbers readable by this machine. The header then no longer describes them.
  void to_native_order();
};

// For another device than `cpu`, all of these go through the host a piece at a time.

/// A .npy file whose header has been read. Each member throws Error, with the file's name and what
/// is wrong with it.
class NpyReader {
 public:
  explicit NpyReader(const std::filesystem::path& path);

  const NpyHeader& header() const { return header_; }
  const InputFile& file() const { return *file_; }
  /// If not, as in a pipe, parts must be read in order.
  bool can_seek() const { return file_->bytes_left().has_value(); }

  /// Reads as many bytes as the header of `part` calls for, from that byte of the data on.
  void read_part(NpyFile& part, std::int64_t first_byte);
  /// The file is then the result's.
  /// `advice` ends the message if there is no room.
  NpyFile read_all(const Device& device, std::string_view advice = {});

 private:
  void read_bytes(const View<std::byte>& to);

  std::filesystem::path path_;
  std::unique_ptr<InputFile> file_;
  NpyHeader header_;
  std::int64_t position_ = 0;  ///< In the data.
};

NpyFile read_npy(const std::filesystem::path& path, const Device& device);

/// `data` starts with the bytes that `header` describes. If the file that is replaced is the one
/// that `rest` reads, what is left of that is kept, after the new array.
void write_npy(const std::filesystem::path& path, const NpyHeader& header, const AnyConstView& data,
               const InputFile* rest = nullptr);

}  // namespace flipfold::conformance
