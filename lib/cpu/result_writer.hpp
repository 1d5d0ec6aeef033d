#pragma once

#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.hpp"
#include "cpu/host_memory.hpp"

namespace flipfold::detail::cpu {

/// The last steps of a recipe: divides totals, converts them, and puts them in the destination.
class ResultWriter {
 public:
  static constexpr std::int64_t scratch_bytes(std::int64_t width) {
    return 2 * Arena::piece_bytes(width);
  }

  /// For up to `width` outputs at a time.
  ResultWriter(const ReducePlan& plan, std::byte* destination, Arena& arena, std::int64_t width)
      : plan_(plan),
        destination_(destination),
        quotients_(arena.take(width)),
        results_(arena.take(width)) {}

  /// Writes outputs `first` to `first + count`, each `shift` bytes past its place.
  void write(const std::byte* totals, DType type, std::int64_t first, std::int64_t count,
             std::int64_t shift = 0) const;

  /// Copies what those outputs hold to `results`.
  void read(std::byte* results, std::int64_t first, std::int64_t count) const;

  std::int64_t pair_stride() const { return plan_.pair_stride; }

 private:
  const ReducePlan& plan_;
  std::byte* destination_;
  std::byte* quotients_;
  std::byte* results_;
};

}  // namespace flipfold::detail::cpu
