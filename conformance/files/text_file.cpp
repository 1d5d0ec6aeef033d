#include "files/text_file.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "cases/words.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {

std::string read_text(const std::filesystem::path& path) {
  const auto refuse = [&](const auto&... cause) {
    detail::refuse("cannot read ", quote(path.string()), ": ", cause...);
  };
  const auto require_room = [&](std::uintmax_t bytes) {
    if (bytes > max_text_bytes)
      refuse("it is larger than the limit of ", max_text_bytes >> 20, " MiB");
  };
  std::error_code ignored;
  if (is_directory(path, ignored)) refuse(std::generic_category().message(EISDIR));
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(std::generic_category().message(errno));
  if (is_regular_file(path, ignored)) require_room(file_size(path, ignored));

  std::string text;
  for (std::array<char, 4096> piece{}; file.read(piece.data(), piece.size()).gcount() > 0;) {
    text.append(piece.data(), static_cast<std::size_t>(file.gcount()));
    require_room(text.size());
  }
  if (file.bad()) refuse(std::generic_category().message(errno));
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    refuse("it is UTF-16; save it as UTF-8");
  return text;
}

}  // namespace flipfold::conformance
