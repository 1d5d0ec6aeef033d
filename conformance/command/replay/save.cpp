#include "command/replay/save.hpp"

#include <fmt/format.h>

#include <cstring>

#include "cases/words.hpp"
#include "files/npy.hpp"
#include "flipfold/error.hpp"

namespace flipfold::conformance {

void save_view(const std::filesystem::path& path, const Memory& memory, const Place& place) {
  const std::int64_t size = place.element.size;
  const bool opaque = place.element.dtype == DType::opaque;
  NpyHeader header = NpyHeader::of(opaque ? DType::u8 : place.element.dtype, place.shape);
  if (opaque) {
    header.descr = fmt::format("'|V{}'", size);
    header.element = place.element;
  }
  Block dense(element_count(place.shape) * size);
  place.for_each([&](std::int64_t position, std::int64_t byte) {
    std::memcpy(dense.data() + position * size, memory.at(place, byte),
                static_cast<std::size_t>(size));
  });
  write_npy(path, header, view(dense.data(), {dense.size()}));
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error)
    throw Error(
        fmt::format("cannot make the folder {}: {}", quote(folder.string()), error.message()));
}

}  // namespace flipfold::conformance
