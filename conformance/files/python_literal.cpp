#include "files/python_literal.hpp"

#include <algorithm>
#include <charconv>

#include "cases/words.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

using Kind = PythonLiteral::Kind;

/// Python's own limit on open brackets.
constexpr int max_depth = 200;

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  PythonLiteral whole() {
    PythonLiteral literal = value(0);
    skip_blanks();
    require(rest().empty());
    return literal;
  }

 private:
  std::string_view rest() const { return text_.substr(at_); }

  void require(bool condition) const {
    if (!condition) detail::refuse("its header is damaged at character ", at_);
  }

  void skip_blanks() {
    while (true) {
      at_ = std::min(text_.find_first_not_of(" \t\r\n\f", at_), text_.size());
      if (!rest().starts_with('#') && !rest().starts_with("\\\n")) return;
      at_ = std::min(text_.find('\n', at_), text_.size());
    }
  }

  bool take(char wanted) {
    skip_blanks();
    const bool there = rest().starts_with(wanted);
    at_ += there ? 1 : 0;
    return there;
  }

  bool is_at_string() const {
    const std::size_t quote = rest().substr(0, 3).find_first_not_of("uUrRbB");
    return quote != std::string_view::npos && (rest()[quote] == '\'' || rest()[quote] == '"');
  }

  /// What the escape just past a backslash stands for, if a type's name could have it.
  std::string escape() {
    require(!rest().empty());
    const char letter = rest().front();
    const bool is_octal = letter >= '0' && letter <= '7';
    const std::size_t digits = is_octal        ? 3
                               : letter == 'x' ? 2
                               : letter == 'u' ? 4
                               : letter == 'U' ? 8
                                               : 0;
    at_ += is_octal ? 0 : 1;
    if (digits == 0) return letter == '\n' ? "" : "?";
    const std::string_view number = rest().substr(0, digits);
    unsigned code = 0;
    at_ +=
        std::from_chars(number.begin(), number.end(), code, is_octal ? 8 : 16).ptr - number.begin();
    return {code < 0x80 ? static_cast<char>(code) : '?'};
  }

  void add_string(std::string& to) {
    at_ = text_.find_first_of("'\"", at_);
    const std::string triple(3, rest().front());
    const std::string quotes = triple.substr(0, rest().starts_with(triple) ? 3 : 1);
    for (at_ += quotes.size(); !rest().starts_with(quotes);) {
      require(!rest().empty());
      const char next = text_[at_++];
      to += next == '\\' ? escape() : std::string{next};
    }
    at_ += quotes.size();
  }

  /// From just past its opening bracket. Returns whether it has a comma.
  bool add_items(PythonLiteral& literal, char close, int depth) {
    bool has_comma = false;
    for (bool more = true; !take(close); has_comma |= more = take(',')) {
      require(more);
      literal.items.push_back(value(depth + 1));
      if (literal.kind != Kind::dictionary) continue;
      require(take(':'));
      literal.items.push_back(value(depth + 1));
    }
    return has_comma;
  }

  PythonLiteral value(int depth) {
    skip_blanks();
    require(depth < max_depth);
    const std::size_t start = at_;
    std::size_t end = 0;
    PythonLiteral literal;
    if (is_at_string()) {
      literal.kind = Kind::string;
      for (; is_at_string(); skip_blanks()) {
        add_string(literal.text);
        end = at_;
      }
    } else if (take('(')) {
      literal.kind = Kind::tuple;
      if (!add_items(literal, ')', depth) && literal.items.size() == 1) {
        PythonLiteral inner = std::move(literal.items.front());
        literal = std::move(inner);
      }
    } else if (take('[')) {
      literal.kind = Kind::list;
      add_items(literal, ']', depth);
    } else if (take('{')) {
      literal.kind = Kind::dictionary;
      add_items(literal, '}', depth);
    } else {
      if (take('+')) skip_blanks();
      const std::size_t first = at_;
      at_ = std::min(text_.find_first_of(" \t\r\n\f,:#\\)]}", at_), text_.size());
      require(at_ > first);
      literal.text = text_.substr(first, at_ - first);
    }
    literal.source = text_.substr(start, (end != 0 ? end : at_) - start);
    return literal;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

PythonLiteral parse_python_literal(std::string_view text) { return Parser(text).whole(); }

std::int64_t python_integer(std::string_view what, const PythonLiteral& literal) {
  std::string digits = detail::lowercase(literal.kind == Kind::word ? literal.text : "");
  std::erase(digits, '_');
  if (digits.ends_with('l')) digits.pop_back();
  const int base = digits.starts_with("0x")   ? 16
                   : digits.starts_with("0o") ? 8
                   : digits.starts_with("0b") ? 2
                                              : 10;
  const char* const last = digits.data() + digits.size();
  std::int64_t number = 0;
  const auto [end, error] =
      std::from_chars(digits.data() + (base == 10 ? 0 : 2), last, number, base);
  if (error != std::errc() || end != last)
    detail::refuse(what, " is ", quote(literal.source), ", which is not a 64-bit integer");
  return number;
}

}  // namespace flipfold::conformance
