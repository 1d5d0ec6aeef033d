#pragma once

#include <vector>

#include "flipfold/inline_vector.hpp"

namespace flipfold::detail {

/// A vector that holds its first `InlineCapacity` items itself, and moves to the heap for more.
template <class T, int InlineCapacity>
class SmallVector {
 public:
  int size() const { return is_inline() ? inline_.size() : static_cast<int>(heap_.size()); }
  bool empty() const { return size() == 0; }
  const T* begin() const { return is_inline() ? inline_.begin() : heap_.data(); }
  const T* end() const { return begin() + size(); }
  const T& operator[](int i) const { return begin()[i]; }

  /// Adds a slot and leaves it for the caller to fill.
  T& grow() {
    if (inline_.size() < InlineCapacity) return inline_.grow();
    if (is_inline()) heap_.assign(inline_.begin(), inline_.end());
    return heap_.emplace_back();
  }

 private:
  bool is_inline() const { return heap_.empty(); }

  InlineVector<T, InlineCapacity> inline_;
  std::vector<T> heap_;
};

}  // namespace flipfold::detail
