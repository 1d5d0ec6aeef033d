#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/fold.hpp"

namespace flipfold::detail::cpu {

/// Writes column `j` of the panel as a dense row at `to + j * to_stride`. Nothing need be aligned.
using Transpose = void (*)(std::byte* to, std::int64_t to_stride, const Panel& from);

/// For elements of 1, 2, 3, 4, 6 or 8 bytes; null for any other size.
Transpose find_transpose(std::int64_t size);

}  // namespace flipfold::detail::cpu
