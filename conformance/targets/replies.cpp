#include "targets/replies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cases/words.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {

std::optional<Message> take_reply(std::string& received) {
  constexpr std::array<std::string_view, 7> verbs{"hello",   "unavailable", "running", "done",
                                                  "refused", "unsupported", "failed"};
  if (received.size() > max_reply_bytes)
    detail::refuse("it sent a reply past the limit of ", max_reply_bytes, " bytes");
  const std::string_view start = received;
  const std::size_t line = start.find('\n');
  if (std::none_of(verbs.begin(), verbs.end(), [&](std::string_view verb) {
        return line == std::string_view::npos ? verb.starts_with(start)
                                              : verb == start.substr(0, line);
      }))
    detail::refuse("it sent a garbled reply, ", quote(received));
  return Message::take(received);
}

Declaration read_hello(const Message& hello, const std::string& limits) {
  if (hello.find("protocol") != std::to_string(adapter::protocol_version)) {
    detail::refuse("it speaks protocol ", quote(hello.find("protocol").value_or("")),
                   ", and this flipfold speaks ", adapter::protocol_version);
  }
  const auto text = [&](const char* key, const char* otherwise) {
    return hello.find(key).value_or(otherwise);
  };
  Declaration declared{
      text("name", "unnamed"), text("version", ""), {}, text("compiles", "0") == "1", {}};
  for (const std::string lines = text("supports", "");
       const std::string_view line : split(lines, "\n")) {
    declared.supports.emplace_back(fmt::format("{} {}", line, limits));
  }
  if (declared.supports.empty()) detail::refuse("it declares nothing that it supports");
  const std::string library = fmt::format("{} {}", declared.library, declared.version);
  declared.device = {
      .id = text("device", "cpu"),
      .name = text("hardware", "").empty() ? text("device", "cpu") : text("hardware", ""),
      .driver = text("driver", library.c_str()),
      .compute_units = static_cast<int>(parse_integer("compute_units", text("compute_units", "0"))),
      .has_f64 = text("f64", "1") == "1",
      .has_subnormals = text("subnormals", "1") == "1",
      .emulated = text("emulated", "0") == "1"};
  for (const Support& support : declared.supports) {
    declared.device.max_block_size =
        std::max(declared.device.max_block_size,
                 static_cast<int>(support.nearest("block_size", INT32_MAX).value_or(1)));
  }
  return declared;
}

}  // namespace flipfold::conformance
