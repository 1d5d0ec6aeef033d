#include "files/npy.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "files/output_file.hpp"
#include "flipfold/flipfold.hpp"

namespace flipfold::conformance {
namespace {

namespace fs = std::filesystem;
using detail::refuse;

NpyFile read_unnamed(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) refuse("it is a folder");
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(std::generic_category().message(errno));
  NpyHeader header = read_npy_header(file);
  const std::int64_t size = header.layout().high();
  const auto require_bytes = [&](std::int64_t present) {
    if (present < size) {
      refuse("it is cut short: its header calls for ", size, " bytes of data, and it has ",
             present);
    }
  };

  // Before allocating, where the length can be known. Bytes after the array are another's: calling
  // numpy.save twice on one file puts them there.
  if (fs::is_regular_file(path, ignored)) {
    require_bytes(static_cast<std::int64_t>(fs::file_size(path, ignored)) - file.tellg());
  }
  Array<std::byte> bytes = Device::cpu().allocate<std::byte>({size});
  file.read(reinterpret_cast<char*>(bytes.data()), size);
  require_bytes(file.gcount());
  return {std::move(header), std::move(bytes)};
}

}  // namespace

void NpyFile::to_native_order() {
  if (!header.big_endian) return;
  const std::int64_t word = header.element.alignment();
  reverse(view(bytes.data(), {bytes.size() / word, word}), {.dims = {1}, .threads = 1});
}

NpyFile read_npy(const fs::path& path) {
  try {
    return read_unnamed(path);
  } catch (const Error& error) {
    refuse("cannot read ", quote(path.string()), ": ", error.what());
  }
}

void write_npy(const fs::path& path, const NpyHeader& header, const void* bytes) {
  write_file(path,
             {format_npy_header(header),
              {static_cast<const char*>(bytes), static_cast<std::size_t>(header.layout().high())}});
}

}  // namespace flipfold::conformance
