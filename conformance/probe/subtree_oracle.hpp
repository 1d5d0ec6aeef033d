// Asks a target which terms it adds together before it adds any others.
//
// Put a huge term at one position and its negative at another. A small term is then lost if it is
// in the least subtree that has both, and survives if it is not. That is the observation of Xie,
// Gao and Xue's FPRev. Here several small terms of different powers of two are asked about at once.
#pragma once

#include <cstdint>
#include <vector>

#include "probe/sparse_sums.hpp"

namespace flipfold::conformance {

/// Which of `others` are in the least subtree that has `a` and `b`? All are positions in a row.
struct Question {
  std::int64_t a;
  std::int64_t b;
  Index others;
};

using Answer = std::vector<bool>;

[[noreturn]] inline void refuse_tree() {
  throw CannotTell("its sums are not those of a tree of additions");
}

class SubtreeOracle {
 public:
  SubtreeOracle(Specimen& specimen, std::int64_t accumulator_bits);

  /// How many small terms one sum can tell apart.
  int width() const { return width_; }
  std::vector<Answer> ask(const std::vector<Question>& questions);

 private:
  bool is_shown(double term);
  std::uint64_t decoded(double sum, std::size_t bits) const;

  SparseSums sums_;
  double huge_ = 0x1p100;
  double unit_ = 1;
  int width_;
};

}  // namespace flipfold::conformance
