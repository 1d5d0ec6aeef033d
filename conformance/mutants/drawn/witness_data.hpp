// The shape and the elements of a witness.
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

/// The whole path has one output, whatever `outputs` is.
Shape one_dim_shape(Path path, std::int64_t outputs, std::int64_t terms);
/// The named extents are 3 and `inner`.
Shape two_dim_shape(Path path, std::int64_t outputs, std::int64_t inner);

/// Row-major, with `step` between elements, and `gap` more between the innermost long rows.
Integers strides_of(const Integers& extents, std::int64_t step, std::int64_t gap = 0);
Integers column_major_strides(const Integers& extents);
std::string joined(const Integers& numbers);

/// Terms of the last output, with their values.
using Plants = std::vector<std::pair<std::int64_t, std::string>>;
std::string filled(const std::string& fill, const Shape& shape, const Plants& plants);

bool finds_minimum(const Draw& draw);
/// The type's greatest value, or else its least.
std::string extreme(const Draw& draw, bool greatest);
std::string background(const Draw& draw);
/// A value that stands out among those that a witness is filled with.
std::string needle(const Draw& draw);

/// Each is the words of a case line that give its elements. The likeliest is first.
std::vector<std::string> data_for(const Draw& draw, const Shape& shape);

}  // namespace flipfold::drawn
