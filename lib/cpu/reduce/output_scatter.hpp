// Writes finished results to the destination. Outputs are numbered in the source's order, and only
// this step knows the destination's strides.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.hpp"
#include "cpu/runtime/host_memory.hpp"

namespace flipfold::detail::cpu {

/// An outer result axis along which the destination is dense, so that results must be transposed.
struct OutputTranspose {
  explicit OutputTranspose(const ReducePlan& plan);

  /// Between neighbours along that axis. 0 if there is none, or too few outputs for it to matter.
  std::int64_t outputs_apart = 0;
  std::int64_t extent = 1;
  int size = 0;  ///< In bytes: of a result, or of a pair of them.
};

/// With an OutputTranspose, it buffers results until it has their neighbours in the destination.
class OutputScatter {
 public:
  static std::int64_t scratch_bytes(const ReducePlan& plan) {
    return OutputTranspose(plan).outputs_apart == 0 ? 0 : held_bytes + stage_bytes + 2 * cache_line;
  }

  /// With `streams`, long runs are written past the cache.
  OutputScatter(const ReducePlan& plan, std::byte* destination, bool streams, Arena& arena);
  OutputScatter(const OutputScatter&) = delete;
  OutputScatter& operator=(const OutputScatter&) = delete;
  ~OutputScatter();

  /// Outputs `first` to `first + count`, of `size` bytes, each `shift` bytes past its place.
  void put(const std::byte* results, int size, std::int64_t first, std::int64_t count,
           std::int64_t shift = 0);

  /// Where the outputs from `first` on lie side by side and can be stored with no `put`, or null.
  std::byte* place_of(int size, std::int64_t first) const;

  /// Copies what those outputs hold to `results`.
  void read(std::byte* results, std::int64_t first, std::int64_t count) const;

 private:
  static constexpr std::int64_t held_bytes = std::int64_t{128} << 10;
  static constexpr std::int64_t stage_bytes = std::int64_t{8} << 10;

  /// Rows of results. Each has `count` consecutive outputs, and is the neighbour of the row before.
  struct Rows {
    const std::byte* results;
    std::int64_t first;
    std::int64_t count;
    std::int64_t rows;
  };

  void for_each_run(std::int64_t first, std::int64_t count, const auto& visit) const;
  void put_run(std::byte* to, const std::byte* from, std::int64_t bytes) const;
  void put_in_order(const std::byte* results, int size, std::int64_t first, std::int64_t count,
                    std::int64_t shift) const;
  void put_across(const Rows& block) const;
  /// Returns how many of the rows it took, which is at least one.
  std::int64_t hold(const Rows& block);
  void release();

  const ReducePlan& plan_;
  std::byte* destination_;
  bool streams_;
  OutputTranspose transpose_;
  std::byte* room_ = nullptr;
  std::byte* stage_ = nullptr;
  Rows held_{};
};

}  // namespace flipfold::detail::cpu
