// The part of Python's literal syntax that the header of a .npy file uses.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace flipfold::conformance {

struct PythonLiteral {
  enum class Kind : std::uint8_t { string, word, sequence, dictionary };

  Kind kind = Kind::word;
  std::string_view source;           ///< All of its text, quotes and brackets included.
  std::vector<PythonLiteral> items;  ///< A dictionary's are key, value, key, value.

  /// A string without its quotes. Escapes stay as they were written.
  std::string_view text() const {
    return kind == Kind::string ? source.substr(1, source.size() - 2) : source;
  }
};

/// The result points into `text`. Throws InvalidArgument.
PythonLiteral parse_python_literal(std::string_view text);

}  // namespace flipfold::conformance
