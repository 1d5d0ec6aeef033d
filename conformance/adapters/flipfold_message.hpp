// The messages of the worker protocol, which docs/protocol.md defines. C++17, with no dependency.
// They are lines of text, since Julia's Base has no JSON, and go over a socket of their own, so
// that nothing that a library prints can reach them.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace flipfold::adapter {

inline constexpr int protocol_version = 1;
inline constexpr int socket_descriptor = 3;
inline constexpr int memory_descriptor = 4;

using Integers = std::vector<std::int64_t>;

/// A verb on a line of its own, then a `key value` line for each field, then an empty line.
struct Message {
  std::string verb;
  std::vector<std::pair<std::string, std::string>> fields = {};

  Message& add(std::string key, std::string value) {
    fields.emplace_back(std::move(key), std::move(value));
    return *this;
  }

  /// A key that is given several times has the lines of one text.
  std::optional<std::string> find(const std::string& key) const {
    std::optional<std::string> text;
    for (const auto& [name, value] : fields) {
      if (name == key) (text ? text->append("\n") : text.emplace()).append(value);
    }
    return text;
  }

  std::string at(const std::string& key) const {
    if (auto text = find(key)) return *text;
    throw std::runtime_error("'" + verb + "' has no " + key);
  }

  /// Integers with commas between them.
  std::optional<Integers> integers(const std::string& key) const {
    const std::optional<std::string> text = find(key);
    if (!text) return std::nullopt;
    Integers list;
    for (std::size_t start = 0, length = 0; start < text->size(); start += length + 1) {
      list.push_back(std::stoll(text->substr(start), &length));
    }
    return list;
  }

  std::optional<std::int64_t> integer(const std::string& key) const {
    const std::optional<std::string> text = find(key);
    return text ? std::optional<std::int64_t>(std::stoll(*text)) : std::nullopt;
  }

  std::string encode() const {
    std::string text = verb + "\n";
    for (const auto& [key, value] : fields) {
      text += key + " ";
      for (const char c : value) text += c == '\n' ? "\n" + key + " " : std::string(1, c);
      text += "\n";
    }
    return text + "\n";
  }

  /// Takes the first message off `received`, if all of it is there.
  static std::optional<Message> take(std::string& received) {
    const std::size_t end = received.find("\n\n");
    if (end == std::string::npos) return std::nullopt;
    std::size_t at = received.find('\n');
    Message message{received.substr(0, at)};
    while (at < end) {
      const std::size_t next = received.find('\n', at + 1);
      const std::string line = received.substr(at + 1, next - at - 1);
      const std::size_t space = line.find(' ');
      message.add(line.substr(0, space), space == std::string::npos ? "" : line.substr(space + 1));
      at = next;
    }
    received.erase(0, end + 2);
    return message;
  }
};

}  // namespace flipfold::adapter
