#include "cases/printable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cuchar>

namespace flipfold::conformance {
namespace {

struct Span {
  char32_t first;
  char32_t last;
  std::string_view name = {};

  bool has(char32_t code) const { return code >= first && code <= last; }
};

constexpr auto controls = std::to_array<Span>(
    {{0, 8}, {11, 31}, {0x7f, 0x9f}, {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069}});

constexpr auto look_alikes = std::to_array<Span>({{0xa0, 0xa0, "a no-break space"},
                                                  {0xad, 0xad, "a soft hyphen"},
                                                  {0x2007, 0x2007, "a no-break space"},
                                                  {0x2000, 0x200a, "a typographic space"},
                                                  {0x200b, 0x200d, "a zero-width character"},
                                                  {0x2010, 0x2015, "a typographic dash"},
                                                  {0x202f, 0x202f, "a narrow no-break space"},
                                                  {0x2060, 0x2060, "a zero-width character"},
                                                  {0x2212, 0x2212, "a typographic minus"},
                                                  {0x3000, 0x3000, "a full-width space"},
                                                  {0xfeff, 0xfeff, "a zero-width no-break space"}});

constexpr char32_t not_utf8 = ~char32_t{0};

/// Calls `visit(code, bytes)` for each character, or for each byte of none.
void for_each_character(std::string_view text, const auto& visit) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  while (!text.empty()) {
    char32_t code = 0;
    std::mbstate_t state{};
    const std::size_t length = std::mbrtoc32(&code, text.data(), text.size(), &state);
    const bool is_whole = length <= 4;
    const std::string_view bytes = text.substr(0, is_whole && length != 0 ? length : 1);
    visit(is_whole ? code : not_utf8, bytes);
    text.remove_prefix(bytes.size());
  }
  uselocale(before);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    const bool is_plain = code >= ' ' && code <= '~';
    if (is_plain || (code != not_utf8 &&
                     std::ranges::none_of(controls, [&](Span span) { return span.has(code); }))) {
      shown += bytes;
    } else if (bytes.size() == 1) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
    } else {
      shown += fmt::format("\\u{:04x}", std::uint32_t{code});
    }
  });
  return shown;
}

std::string find_look_alike(std::string_view text) {
  std::string found;
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    if (code == not_utf8 && bytes == "\xa0") code = 0xa0;  // As Latin-1 has it.
    if (code < 0x80) return;
    for (const Span& span : look_alikes) {
      if (found.empty() && span.has(code))
        found = fmt::format("{} (U+{:04X})", span.name, std::uint32_t{code});
    }
  });
  return found;
}

}  // namespace flipfold::conformance
