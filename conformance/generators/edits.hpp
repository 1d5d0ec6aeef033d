// Changes to a case's shape that keep the rest of it consistent.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cases/case.hpp"

namespace flipfold::conformance {

/// The dims from 0, in order. A case with an invalid one is left as it is.
Case with_plain_dims(Case c);

/// Only the indices [start, start + extent) of one dim. Listed elements and plants go with theirs.
Case cropped(const Case& c, std::size_t dim, std::int64_t start, std::int64_t extent);

/// Without a dim of extent 1.
Case without_dim(const Case& c, std::size_t dim);

/// With one more dim in front, of extent 1, which only a call that omits `dims` names.
Case with_leading_dim(Case c);

/// With dims `dim` and `dim + 1` as one, which is named if the second was. It is dense.
Case merged(const Case& c, std::size_t dim);

/// The same order and signs in as little memory as they allow, with `step` along the innermost.
Index compacted(const Index& strides, const Index& shape, std::int64_t step, std::int64_t padding);

/// With the repeated plants among the terms of one output listed, and no others.
Case with_plants_of(const Case& c, std::int64_t output);

/// The case with each of its elements as a literal.
Case with_listed_data(Case c);

}  // namespace flipfold::conformance
