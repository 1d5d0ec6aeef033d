// The first stage of an exact sum, for a tile of outputs: see core/exact.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/exact/estimate_kernels.hpp"
#include "cpu/reduce/reading.hpp"
#include "cpu/reduce/result_writer.hpp"

namespace flipfold::detail::cpu {

/// An accumulator, as cpu/reduce/cascade.hpp describes them.
class CompensatedSum {
 public:
  static constexpr std::int64_t state_bytes(const Recipe& /*recipe*/, std::int64_t width) {
    return EstimateArrays::bytes(width);
  }
  static constexpr std::int64_t scratch_bytes(const Recipe& recipe, std::int64_t width) {
    return state_bytes(recipe, width);
  }

  CompensatedSum(const Recipe& recipe, const Reading& reading, Arena& arena, std::int64_t width);

  static bool reads_input(const Recipe& recipe) {
    return find_estimator(recipe.map, recipe.input, recipe.work) != nullptr;
  }

  void start(std::int64_t outputs);
  void add_columns(const Panel& panel);
  void add_rows(const Panel& panel);
  void set_row(std::int64_t output, const Panel& row);
  void add_all(const Panel& panel);
  void save(std::byte* state);
  void merge(const std::byte* state);
  void finish(const ResultWriter& writer, std::int64_t first);

  /// Whether any output that it has written is marked as in doubt.
  bool has_doubts() const { return has_doubts_; }

 private:
  /// The estimates, to be changed. They are cleared if nothing has been added yet.
  EstimateArrays current();
  void add_init(std::int64_t first);

  const Recipe& recipe_;
  const Estimator* estimator_;
  std::int64_t width_;
  std::byte* memory_;
  std::int64_t outputs_ = 0;
  bool fresh_ = true;
  /// Each `high` is known to be its exact sum, as it nearly always is for a short row.
  bool whole_ = false;
  bool has_doubts_ = false;
};

}  // namespace flipfold::detail::cpu
