#pragma once

#include <array>
#include <cstdint>

#include "core/custom_plan.hpp"
#include "cpu/simd/convert_kernels.hpp"

namespace flipfold::detail::cpu {

/// Gives a user's loops floats, where an array has 16-bit ones. It converts a tile at a time.
class Widening {
 public:
  static constexpr std::int64_t tile_terms = 4096;

  static bool is_needed_by(const CustomPlan& plan);
  explicit Widening(const CustomPlan& plan);

  /// As `TotalStack::push`. Neither the outputs nor their terms are more than a tile's.
  void push(TotalStack& stack, const Terms& terms);

 private:
  struct Side {
    Convert convert;  ///< Null if the array is read as it is.
    alignas(64) std::array<float, tile_terms> tile;

    const std::byte* widen(const std::byte* from, const Terms& terms, std::int64_t& across,
                           std::int64_t& down, std::int64_t ahead);
  };

  void push_tile(TotalStack& stack, Terms terms);

  Side x_;
  Side y_;
};

}  // namespace flipfold::detail::cpu
