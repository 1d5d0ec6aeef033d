// The first stage of an exact sum, for a tile of outputs: see core/exact.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/estimate_kernels.hpp"
#include "cpu/result_writer.hpp"

namespace flipfold::detail::cpu {

/// Its members are those of Totals.
class Estimates {
 public:
  static constexpr std::int64_t state_bytes(std::int64_t width) {
    return 3 * Arena::piece_bytes(width + EstimateArrays::overhang);
  }
  static constexpr std::int64_t scratch_bytes(std::int64_t width) { return state_bytes(width); }

  Estimates(const Recipe& recipe, Arena& arena, std::int64_t width);

  static bool reads_input(const Recipe& recipe) {
    return find_estimator(recipe.map, recipe.input, recipe.work) != nullptr;
  }

  void start(std::int64_t outputs);
  void add_columns(const Panel& panel);
  void add_rows(const Panel& panel);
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
  bool whole_ =
      false;  ///< Each `high` is known to be its sum, as that of a short row nearly always is.
  bool has_doubts_ = false;
};

}  // namespace flipfold::detail::cpu
