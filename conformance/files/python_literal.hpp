// The part of Python's literal syntax that the header of a .npy file can use.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace flipfold::conformance {

struct PythonLiteral {
  enum class Kind : std::uint8_t { string, word, tuple, list, dictionary };

  Kind kind = Kind::word;
  std::string_view source;  ///< All of its text, quotes and brackets included.
  /// A word, or what a string says. An escape for a character past ASCII becomes a "?".
  std::string text;
  std::vector<PythonLiteral> items;  ///< A dictionary's are key, value, key, value.

  bool is_sequence() const { return kind == Kind::tuple || kind == Kind::list; }
};

/// The result points into `text`. Throws InvalidArgument.
PythonLiteral parse_python_literal(std::string_view text);

/// In any of Python's bases, or as Python 2 wrote it. Throws InvalidArgument, which names `what`.
std::int64_t python_integer(std::string_view what, const PythonLiteral& literal);

}  // namespace flipfold::conformance
