#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>

namespace flipfold::detail {

/// A vector that never allocates. It neither clears nor copies its unused slots, so a call pays
/// for the dims that it has and not for the 32 that it could have.
template <class T, int Capacity>
class InlineVector {
 public:
  using value_type = T;
  using const_iterator = const T*;

  InlineVector() {}  // NOLINT(modernize-use-equals-default): `= default` lets `{}` clear every slot
  InlineVector(const InlineVector& other) { *this = other; }
  InlineVector& operator=(const InlineVector& other) {
    if (this == &other) return *this;
    size_ = other.size_;
    for (int i = 0; i < size_; ++i) {
      (*this)[i] = other[i];
      __asm__ volatile("");  // Or this would become a call of memmove, which is slow for so few.
    }
    return *this;
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return slots_.data(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return slots_.data(); }
  const T* end() const { return begin() + size_; }
  T& operator[](int i) { return begin()[i]; }
  const T& operator[](int i) const { return begin()[i]; }
  T& back() { return end()[-1]; }
  const T& back() const { return end()[-1]; }

  /// Adds a slot and leaves it for the caller to fill.
  T& grow() {
    assert(size_ < Capacity);
    return (*this)[size_++];
  }
  void push_back(const T& value) { grow() = value; }
  void pop_back() { --size_; }
  void truncate(int size) { size_ = size; }

  bool operator==(const InlineVector& other) const {
    return size_ == other.size_ && std::mismatch(begin(), end(), other.begin()).first == end();
  }

 private:
  int size_ = 0;
  std::array<T, static_cast<std::size_t>(Capacity)> slots_;
};

}  // namespace flipfold::detail
