#include "files/npy.hpp"

#include <algorithm>
#include <span>

#include "cases/memory.hpp"
#include "cases/words.hpp"
#include "core/text.hpp"
#include "files/output_file.hpp"
#include "flipfold/flipfold.hpp"

namespace flipfold::conformance {
namespace {

namespace fs = std::filesystem;
using detail::refuse;

/// Calls `visit(part, host)` for each piece of some bytes. On `cpu` both are the whole.
template <class Byte>
void for_each_piece(const View<Byte>& bytes, const auto& visit) {
  if (bytes.address().host != nullptr) return visit(bytes, bytes);
  constexpr std::int64_t piece = std::int64_t{8} << 20;
  Array<std::byte> host = Device::cpu().allocate<std::byte>({std::min(piece, bytes.size())});
  for (std::int64_t at = 0; at < bytes.size(); at += piece) {
    const std::int64_t count = std::min(piece, bytes.size() - at);
    visit(bytes.slice(0, at, at + count), host.view().slice(0, 0, count));
  }
}

NpyFile read_unnamed(const fs::path& path, const Device& device) {
  auto file = std::make_unique<InputFile>(path);
  NpyHeader header = read_npy_header([&](std::size_t count) { return file->read(count); });
  const std::int64_t size = header.data_bytes();
  const auto require_bytes = [&](std::int64_t present) {
    if (present < size) {
      refuse("it is cut short: its header calls for ", size, " bytes of data, and it has ",
             present);
    }
  };

  require_bytes(file->bytes_left().value_or(size));  // Before allocating, if it can be known.
  if (device == Device::cpu() && size > physical_memory()) {
    refuse("its header calls for ", size, " bytes of data, and this machine has ",
           physical_memory(), " of memory");
  }
  Array<std::byte> bytes = device.allocate<std::byte>({size});
  std::int64_t present = 0;
  for_each_piece(bytes.view(), [&](const auto& part, const auto& host) {
    const std::span room(reinterpret_cast<char*>(host.data()),
                         static_cast<std::size_t>(host.size()));
    const std::size_t count = file->read(room);
    present += static_cast<std::int64_t>(count);
    if (count < room.size()) require_bytes(present);
    if (device != Device::cpu()) copy(part, host);
  });
  return {std::move(header), std::move(bytes), std::move(file)};
}

}  // namespace

void NpyFile::to_native_order() {
  if (!header.big_endian) return;
  const std::int64_t word = header.element.alignment();
  reverse(bytes.view().restride({bytes.size() / word, word}, {word, 1}),
          {.dims = {1}, .threads = 1});
}

NpyFile read_npy(const fs::path& path, const Device& device) {
  try {
    return read_unnamed(path, device);
  } catch (const Error& error) {
    refuse("cannot read ", quote(path.string()), ": ", error.what());
  }
}

void write_npy(const fs::path& path, const NpyHeader& header, const AnyConstView& data,
               const InputFile* rest) {
  OutputFile file(path);
  file.write(format_npy_header(header));
  const Layout bytes(Element::of<std::byte>(), {header.data_bytes()});
  for_each_piece(data.reinterpret(bytes).as<std::byte>(), [&](const auto& part, const auto& host) {
    if constexpr (Output<decltype(host)>) copy(host, part);
    file.write({reinterpret_cast<const char*>(host.data()), static_cast<std::size_t>(host.size())});
  });
  if (rest != nullptr && file.replaces(rest->descriptor())) {
    for (std::string piece; !(piece = rest->read(1 << 20)).empty();) file.write(piece);
  }
  file.commit();
}

}  // namespace flipfold::conformance
