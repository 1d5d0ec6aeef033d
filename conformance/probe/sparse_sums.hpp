// Asks a target for the sums of rows that are 0 but for a few chosen terms. Adding 0 rounds
// nothing, so such a sum shows how the chosen terms alone are added.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "probe/specimen.hpp"

namespace flipfold::conformance {

struct Term {
  std::int64_t position;  ///< In its row.
  double value;
};

using SparseRow = std::vector<Term>;

class SparseSums {
 public:
  /// Each call of `c` has a row in each of these outputs.
  SparseSums(Specimen& specimen, Case c, std::vector<std::int64_t> outputs);

  /// Each row's result, which for a mean is multiplied by the number of terms.
  std::vector<double> run(std::span<const SparseRow> rows);
  double run_one(const SparseRow& row) { return run({&row, 1})[0]; }

 private:
  void write(std::span<const SparseRow> rows, bool clears);

  Specimen& specimen_;
  Case call_;
  Memory memory_;
  std::vector<std::int64_t> outputs_;
  std::vector<Place> places_;
};

}  // namespace flipfold::conformance
