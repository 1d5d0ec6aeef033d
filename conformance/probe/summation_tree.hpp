// The order in which some terms are added, as a binary tree.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "cases/case.hpp"

namespace flipfold::conformance {

/// Of the leaves from `first` up to `last`, whose right operand starts at `middle`.
struct Addition {
  std::int64_t first;
  std::int64_t middle;
  std::int64_t last;
};

struct Tree {
  /// From left to right. Each is a term's place among those of the part.
  Index leaves;
  std::vector<Addition> additions = {};

  static Tree running_total(std::int64_t terms, bool backwards) {
    Tree tree{Index(static_cast<std::size_t>(terms))};
    for (std::int64_t i = 0; i < terms; ++i) {
      tree.leaves[i] = backwards ? terms - 1 - i : i;
      if (i > 0) tree.additions.push_back({0, i, i + 1});
    }
    return tree;
  }

  /// With `names[leaf]` for each leaf.
  Tree renamed(const Index& names) const {
    Tree tree = *this;
    for (std::int64_t& leaf : tree.leaves) leaf = names[leaf];
    return tree;
  }

  /// Puts a subtree in place of a leaf.
  void graft(std::int64_t leaf, const Tree& subtree) {
    const std::int64_t at = std::ranges::find(leaves, leaf) - leaves.begin();
    leaves.insert(leaves.erase(leaves.begin() + at), subtree.leaves.begin(), subtree.leaves.end());
    for (Addition& addition : additions) {
      for (std::int64_t* const end : {&addition.first, &addition.middle, &addition.last})
        *end += *end > at ? std::ssize(subtree.leaves) - 1 : 0;
    }
    for (const auto& [first, middle, last] : subtree.additions)
      additions.push_back({at + first, at + middle, at + last});
  }

  std::int64_t height() const {
    Index depths(leaves.size() + 1);
    for (const Addition& addition : additions) {
      ++depths[addition.first];
      --depths[addition.last];
    }
    std::partial_sum(depths.begin(), depths.end(), depths.begin());
    return std::ranges::max(depths);
  }
};

}  // namespace flipfold::conformance
