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

void require_bytes(const NpyHeader& header, std::int64_t present) {
  if (present < header.data_bytes()) {
    refuse("it is cut short: its header calls for ", header.data_bytes(),
           " bytes of data, and it has ", present);
  }
}

Array<std::byte> make_room(const Device& device, std::int64_t size, std::string_view advice) {
  if (device == Device::cpu() && size > physical_memory()) {
    refuse("its header calls for ", size, " bytes of data, and this machine has ",
           physical_memory(), " of memory", advice);
  }
  try {
    return device.allocate<std::byte>({size});
  } catch (const OutOfMemory& error) {
    refuse(error.what(), advice);
  }
}

/// Puts the file's name before the cause of any error.
auto reading(const fs::path& path, const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    refuse("cannot read ", quote(path.string()), ": ", error.what());
  }
}

}  // namespace

void NpyFile::to_native_order() {
  if (!header.big_endian) return;
  const std::int64_t word = header.element.alignment();
  reverse(bytes.view().restride({bytes.size() / word, word}, {word, 1}),
          {.dims = {1}, .threads = 1});
}

NpyReader::NpyReader(const fs::path& path) : path_(path) {
  reading(path, [&] {
    file_ = std::make_unique<InputFile>(path);
    header_ = read_npy_header([&](std::size_t count) { return file_->read(count); });
    require_bytes(header_, file_->bytes_left().value_or(INT64_MAX));
  });
}

void NpyReader::read_bytes(const View<std::byte>& to) {
  for_each_piece(to, [&](const auto& part, const auto& host) {
    const std::span room(reinterpret_cast<char*>(host.data()),
                         static_cast<std::size_t>(host.size()));
    const std::size_t count = file_->read(room);
    position_ += static_cast<std::int64_t>(count);
    if (count < room.size()) require_bytes(header_, position_);
    if (to.address().host == nullptr) copy(part, host);
  });
}

void NpyReader::read_part(NpyFile& part, std::int64_t first_byte) {
  reading(path_, [&] {
    if (first_byte != position_) file_->skip(first_byte - position_);
    position_ = first_byte;
    read_bytes(part.bytes.view().slice(0, 0, part.header.data_bytes()));
  });
}

NpyFile NpyReader::read_all(const Device& device, std::string_view advice) {
  return reading(path_, [&] {
    NpyFile file{header_, make_room(device, header_.data_bytes(), advice), nullptr};
    read_bytes(file.bytes.view());
    file.rest = std::move(file_);
    return file;
  });
}

NpyFile read_npy(const fs::path& path, const Device& device) {
  return NpyReader(path).read_all(device);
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
