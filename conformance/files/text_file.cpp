#include "files/text_file.hpp"

#include "cases/words.hpp"
#include "core/text.hpp"
#include "files/input_file.hpp"

namespace flipfold::conformance {

std::string read_text(const std::filesystem::path& path) try {
  const auto require_room = [](std::size_t bytes) {
    if (bytes > max_text_bytes)
      detail::refuse("it is larger than the limit of ", max_text_bytes >> 20, " MiB");
  };
  const InputFile file(path);
  require_room(static_cast<std::size_t>(std::max<std::int64_t>(file.bytes_left().value_or(0), 0)));
  std::string text;
  for (std::string piece; !(piece = file.read(1 << 16)).empty();) {
    text += piece;
    require_room(text.size());
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    detail::refuse("it is UTF-16; save it as UTF-8");
  return text;
} catch (const InvalidArgument& error) {
  detail::refuse("cannot read ", quote(path.string()), ": ", error.what());
}

}  // namespace flipfold::conformance
