// The elements of a witness.
#pragma once

#include <string>

#include "view.hpp"

namespace flipfold::drawn {

struct Shape {
  Integers extents;
  Integers named;  ///< In rising order.

  bool names(std::int64_t d) const;
  std::int64_t terms() const;
  /// The row-major position of a term of the last output.
  std::int64_t position(std::int64_t term) const;
};

/// A value that stands out among those that a witness is filled with.
std::string needle(const Draw& draw);

/// Each is the words of a case line that give its elements. The likeliest is first.
std::vector<std::string> data_for(const Draw& draw, const Shape& shape);

}  // namespace flipfold::drawn
