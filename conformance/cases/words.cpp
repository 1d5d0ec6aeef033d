#include "cases/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

using detail::lowercase;
using detail::refuse;

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && text.front() == ' ') text.remove_prefix(1);
  while (!text.empty() && text.back() == ' ') text.remove_suffix(1);
  return text;
}

template <class T>
std::optional<T> as_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<Scalar> as_complex(std::string_view text) {
  if (!text.ends_with('j')) return std::nullopt;
  text.remove_suffix(1);
  for (std::size_t cut = 0; cut < text.size(); ++cut) {
    if (cut != 0 && text[cut] != '+' && text[cut] != '-') continue;
    const auto real = cut == 0 ? 0.0 : as_number<double>(text.substr(0, cut));
    const auto imaginary = as_number<double>(text.substr(cut));
    if (real && imaginary) return std::complex(*real, *imaginary);
  }
  return std::nullopt;
}

template <std::size_t Count>
std::array<std::string_view, Count> names_of(const auto& table) {
  std::array<std::string_view, Count> names;
  for (std::size_t i = 0; i < Count; ++i) names[i] = table[i].name;
  return names;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of(separators), text.size());
    if (length != 0) pieces.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return pieces;
}

std::string quote(std::string_view text) {
  constexpr std::size_t most = 200;
  std::string shown = "'";
  for (const unsigned char c : text.substr(0, most)) {
    shown +=
        c < 32 || c == 127 ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
  }
  return shown + (text.size() > most ? "...'" : "'");
}

std::string for_a_shell(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::vector<std::pair<int, std::string_view>> content_lines(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::pair<int, std::string_view>> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t length = std::min(text.find_first_of("\r\n"), text.size());
    std::string_view line = text.substr(0, length);
    text.remove_prefix(
        std::min(length + (text.substr(length).starts_with("\r\n") ? 2 : 1), text.size()));
    line = line.substr(0, line.find('#'));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.empty()) lines.emplace_back(number, line.substr(0, line.find_last_not_of(" \t") + 1));
  }
  return lines;
}

std::int64_t parse_integer(std::string_view what, std::string_view text) {
  if (const auto value = as_number<std::int64_t>(text)) return *value;
  refuse(what, " is ", quote(text), ", which is not a 64-bit integer");
}

std::uint64_t parse_unsigned(std::string_view what, std::string_view text) {
  if (const auto value = as_number<std::uint64_t>(text)) return *value;
  refuse(what, " is ", quote(text), ", which is not an integer from 0 to 2^64 - 1");
}

Index parse_list(std::string_view what, std::string_view text) {
  std::string_view rest = trimmed(text);
  if (lowercase(rest) == "none") return {};
  const bool bracketed = (rest.starts_with('(') && rest.ends_with(')')) ||
                         (rest.starts_with('[') && rest.ends_with(']'));
  if (bracketed) rest = trimmed(rest.substr(1, rest.size() - 2));
  Index list;
  bool valid = bracketed || !rest.empty();
  while (valid && !rest.empty()) {
    const std::size_t length = std::min(rest.find(','), rest.size());
    const auto value = as_number<std::int64_t>(rest.substr(0, length));
    valid = value.has_value();
    list.push_back(value.value_or(0));
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  if (!valid) {
    refuse(what, " is ", quote(text), ", but must be integers with commas between, or none");
  }
  return list;
}

Range parse_range(std::string_view what, std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  const auto start = as_number<std::int64_t>(text.substr(0, colon));
  const auto stop = as_number<std::int64_t>(text.substr(std::min(colon + 1, text.size())));
  if (!start || !stop) refuse(what, " is ", quote(text), ", but must be START:STOP, as in 2:10");
  return {*start, *stop};
}

double parse_real(std::string_view what, std::string_view text) {
  if (const auto value = as_number<double>(text)) return *value;
  refuse(what, " is ", quote(text), ", which is not a number");
}

Scalar parse_scalar(std::string_view what, std::string_view text) {
  const std::string word = lowercase(trimmed(text));
  if (word == "true" || word == "false") return word == "true";
  if (word == "-0") return -0.0;
  if (const auto value = as_number<std::int64_t>(word)) return *value;
  if (const auto value = as_number<std::uint64_t>(word)) return *value;
  const auto real = as_number<double>(word);
  // An integer just below -2^63 would round to it, and then pass for an i64.
  const bool rounds_into_range = real == -0x1p63 && word.find_first_of(".e") == std::string::npos;
  if (real && !rounds_into_range) return *real;
  if (const auto value = as_complex(word)) return *value;
  refuse(what, " is ", quote(text), ", which is not a number that 64 bits can hold");
}

std::size_t parse_name(std::string_view what, std::string_view text,
                       std::span<const std::string_view> names) {
  const auto found = std::find(names.begin(), names.end(), lowercase(trimmed(text)));
  if (found == names.end()) {
    refuse(what, " is ", quote(text),
           fmt::format(", but must be one of {}", fmt::join(names, " ")));
  }
  return static_cast<std::size_t>(found - names.begin());
}

Op parse_op(std::string_view what, std::string_view text) {
  const auto names = names_of<detail::operator_facts.size()>(detail::operator_facts);
  return static_cast<Op>(parse_name(what, text, names));
}

std::optional<Op> parse_op_or_reverse(std::string_view what, std::string_view text) {
  if (lowercase(trimmed(text)) == "reverse") return std::nullopt;
  return parse_op(what, text);
}

Map parse_map(std::string_view what, std::string_view text) {
  return static_cast<Map>(parse_name(what, text, detail::map_names));
}

DType parse_dtype(std::string_view what, std::string_view text) {
  constexpr auto count = static_cast<std::size_t>(DType::opaque);
  constexpr std::array<std::string_view, count> numpy{
      "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",    "uint32",
      "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};
  const auto* const found = std::find(numpy.begin(), numpy.end(), lowercase(trimmed(text)));
  if (found != numpy.end()) return static_cast<DType>(found - numpy.begin());
  return static_cast<DType>(parse_name(what, text, names_of<count>(detail::dtype_facts)));
}

Element parse_element(std::string_view what, std::string_view text) {
  if (!lowercase(text).starts_with("bytes")) return parse_dtype(what, text);
  const std::int64_t size = as_number<std::int64_t>(text.substr(5)).value_or(0);
  if (size < 1 || size > (1 << 24)) {
    refuse(what, " is ", quote(text), ", but an opaque element is bytes1 to bytes", 1 << 24);
  }
  return Element::opaque(size);
}

}  // namespace flipfold::conformance
