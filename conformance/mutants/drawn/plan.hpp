// A view as two axes, of outputs and of terms, which the kernels walk a batch of each at a time.
#pragma once

#include <array>

#include "view.hpp"

namespace flipfold::drawn {

/// The most outputs, or terms, that are taken at once.
inline constexpr std::int64_t batch = 1024;
using Offsets = std::array<std::int64_t, batch>;

/// The byte offsets of a batch of an axis: `start`, plus multiples of `step` or else `offsets`.
struct Run {
  std::int64_t start;
  std::int64_t step;
  const std::int64_t* offsets;
  std::int64_t count;

  std::int64_t operator[](std::int64_t i) const {
    return start + (offsets != nullptr ? offsets[i] : i * step);
  }
  Places from(std::byte* base) const { return {base + start, step, offsets, count}; }
};

/// Some dims, as one index.
class Axis {
 public:
  /// The index is row-major if `ordered`, and otherwise follows the source's memory.
  Axis(const View& view, bool named, bool ordered);

  std::int64_t count() const { return count_; }
  const Dim& inner() const { return dims_.back(); }
  /// `side` is `&Dim::in` or `&Dim::out`. The run may point into `table`.
  Run run(std::int64_t first, std::int64_t count, std::int64_t Dim::* side, Offsets& table) const;

 private:
  std::vector<Dim> dims_;
  std::int64_t count_;
};

class Plan {
 public:
  /// If the destination may overlap the source, the plan reads from a copy.
  Plan(const View& view, bool may_overlap, bool ordered, const Draw& draw);

  /// The source's elements at `run`, moved on by `offset`. They may point into `table`.
  Places source(std::int64_t offset, const Run& run, Offsets& table) const;
  /// Whether the inner loop had better go across outputs than along terms.
  bool goes_across(std::int64_t some_outputs, std::int64_t some_terms) const;

  Axis outputs;
  Axis terms;
  std::byte* destination;

 private:
  std::byte* source_;
  std::int64_t lowest_;
  std::int64_t wraps_at_;
  std::vector<std::byte> copy_;
};

}  // namespace flipfold::drawn
