#pragma once

#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.hpp"
#include "cpu/reduce/output_scatter.hpp"
#include "cpu/runtime/host_memory.hpp"

namespace flipfold::detail::cpu {

/// How many terms the outputs of a tile have.
struct TermCounts {
  std::int64_t each;
  const std::int64_t* of_output = nullptr;  ///< If it is null, they all have `each`.
  bool may_be_zero = each == 0;

  std::int64_t operator[](std::int64_t j) const {
    return of_output != nullptr ? of_output[j] : each;
  }
};

/// The last steps of a recipe: finishes sums, converts totals, and puts them in the destination.
class ResultWriter {
 public:
  static constexpr std::int64_t scratch_bytes(std::int64_t width) {
    return 4 * Arena::piece_bytes(width);
  }

  /// For up to `width` outputs at a time.
  ResultWriter(const ReducePlan& plan, OutputScatter& scatter, Arena& arena, std::int64_t width)
      : plan_(plan),
        scatter_(scatter),
        terms_{plan.terms(), nullptr, false},
        quotients_(arena.take(width)),
        results_(arena.take(width)),
        spare_(arena.take(width, 2)) {}

  /// The same writer, for outputs that each have so many terms, or that have their own numbers.
  ResultWriter with_terms(TermCounts terms) const {
    ResultWriter counted = *this;
    counted.terms_ = terms;
    return counted;
  }
  const TermCounts& terms() const { return terms_; }

  /// What writes the positions of a recipe that has indices.
  void set_indices(const ResultWriter& indices) { indices_ = &indices; }
  const ResultWriter& indices() const { return *indices_; }

  /// Writes outputs `first` to `first + count`.
  void write(const std::byte* totals, DType type, std::int64_t first, std::int64_t count) const;
  /// The same for outputs of two values.
  void write_pairs(const std::byte* firsts, const std::byte* seconds, DType type,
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
  const std::byte* finished(const std::byte* totals, DType& type, std::int64_t count,
                            std::byte* results) const;
  void replace_empty(std::byte* results, std::int64_t first, std::int64_t count) const;
  const std::byte* converted(const std::byte* totals, DType type, std::int64_t count,
                             std::byte* room) const;

  const ReducePlan& plan_;
  OutputScatter& scatter_;
  TermCounts terms_;
  const ResultWriter* indices_ = nullptr;
  std::byte* quotients_;
  std::byte* results_;
  std::byte* spare_;  ///< For dividends, or for the pairs of results.
};

}  // namespace flipfold::detail::cpu
