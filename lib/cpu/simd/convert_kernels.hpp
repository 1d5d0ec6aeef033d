// Conversions and maps over a dense tile. They let a rare recipe share the kernels of a common one,
// and turn totals into results.
#pragma once

#include <cstddef>
#include <cstdint>

#include "flipfold/operators.hpp"

namespace flipfold::detail::cpu {

/// `to` and `from` do not overlap.
using Convert = void (*)(std::byte* to, const std::byte* from, std::int64_t count);
using MapInPlace = void (*)(std::byte* values, std::int64_t count);

/// For any step that a recipe can take. Integers wrap, and `bool` is the test for nonzero.
Convert find_conversion(DType from, DType to);

/// For any `work` type. Null for the identity.
MapInPlace find_map(Map map, DType type);

}  // namespace flipfold::detail::cpu
