#pragma once

#include <cstddef>

namespace flipfold::detail::cpu {

class ExactTotals;

/// The first elements of a reduction's arrays. Those that it lacks are null.
struct Arrays {
  std::byte* destination;
  const std::byte* source;
  const std::byte* weights = nullptr;
  const std::byte* mask = nullptr;
  const std::byte* offsets = nullptr;
  std::byte* indices = nullptr;
  ExactTotals* totals = nullptr;  ///< As in Operands.
};

}  // namespace flipfold::detail::cpu
