#pragma once

#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.hpp"
#include "cpu/reduce/output_scatter.hpp"
#include "cpu/runtime/host_memory.hpp"

namespace flipfold::detail::cpu {

/// The last steps of a recipe: divides totals, converts them, and puts them in the destination.
class ResultWriter {
 public:
  static constexpr std::int64_t scratch_bytes(std::int64_t width) {
    return 4 * Arena::piece_bytes(width);
  }

  /// For up to `width` outputs at a time.
  ResultWriter(const ReducePlan& plan, OutputScatter& scatter, Arena& arena, std::int64_t width)
      : plan_(plan),
        scatter_(scatter),
        quotients_(arena.take(width)),
        results_(arena.take(width)),
        spare_(arena.take(width, 2)) {}

  /// Writes outputs `first` to `first + count`.
  void write(const std::byte* totals, DType type, std::int64_t first, std::int64_t count) const;
  /// The same for minmax.
  void write_pairs(const std::byte* least, const std::byte* greatest, DType type,
                   std::int64_t first, std::int64_t count) const;

  /// As in OutputScatter.
  std::byte* place_of(std::int64_t first) const {
    return scatter_.place_of(size_of(plan_.recipe.output), first);
  }

  /// Copies what those outputs hold to `results`.
  void read(std::byte* results, std::int64_t first, std::int64_t count) const {
    scatter_.read(results, first, count);
  }

 private:
  const std::byte* converted(const std::byte* totals, DType type, std::int64_t count,
                             std::byte* room) const;

  const ReducePlan& plan_;
  OutputScatter& scatter_;
  std::byte* quotients_;
  std::byte* results_;
  std::byte* spare_;  ///< For dividends, or for the pairs of minmax.
};

}  // namespace flipfold::detail::cpu
