#include "files/python_literal.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

constexpr int max_depth = 32;
constexpr std::string_view blanks = " \t\r\n";

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  PythonLiteral whole() {
    PythonLiteral literal = value(0);
    skip_blanks();
    require(at_ == text_.size());
    return literal;
  }

 private:
  void require(bool condition) const {
    if (!condition) detail::refuse("its header is damaged at character ", at_);
  }

  void skip_blanks() { at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size()); }

  bool take(char wanted) {
    skip_blanks();
    const bool there = at_ < text_.size() && text_[at_] == wanted;
    at_ += there ? 1 : 0;
    return there;
  }

  PythonLiteral value(int depth) {
    skip_blanks();
    require(at_ < text_.size() && depth < max_depth);
    const std::size_t start = at_;
    const char first = text_[at_];
    PythonLiteral literal;
    if (first == '\'' || first == '"') {
      literal.kind = PythonLiteral::Kind::string;
      for (++at_; at_ < text_.size() && text_[at_] != first; ++at_) {
        at_ += text_[at_] == '\\' ? 1 : 0;
      }
      require(at_++ < text_.size());
    } else if (const std::size_t bracket = std::string_view("([{").find(first);
               bracket != std::string_view::npos) {
      const char close = ")]}"[bracket];
      literal.kind = close == '}' ? PythonLiteral::Kind::dictionary : PythonLiteral::Kind::sequence;
      ++at_;
      for (bool more = true; !take(close); more = take(',')) {
        require(more);
        literal.items.push_back(value(depth + 1));
        if (close != '}') continue;
        require(take(':'));
        literal.items.push_back(value(depth + 1));
      }
    } else {
      at_ = std::min(text_.find_first_of(" \t\r\n,:)]}", at_), text_.size());
      require(at_ > start);
    }
    literal.source = text_.substr(start, at_ - start);
    return literal;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

PythonLiteral parse_python_literal(std::string_view text) { return Parser(text).whole(); }

}  // namespace flipfold::conformance
