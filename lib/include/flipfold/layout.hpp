// Where an array's elements lie, relative to its first.
#pragma once

#include <concepts>
#include <cstdint>
#include <iterator>
#include <string>

#include "flipfold/dtype.hpp"
#include "flipfold/export.hpp"
#include "flipfold/inline_vector.hpp"

namespace flipfold {

inline constexpr int max_rank = 32;

/// At most one integer per dim. Write `{height, width, 3}` with any mix of integer types, or pass
/// a container.
class IndexList : public detail::InlineVector<std::int64_t, max_rank> {
 public:
  IndexList() {}  // NOLINT(modernize-use-equals-default): as in InlineVector

  template <std::integral... Integers>
  IndexList(Integers... values) {
    (push_back(static_cast<std::int64_t>(values)), ...);
  }

  template <class Container>
    requires std::integral<
        std::iter_value_t<decltype(std::begin(std::declval<const Container&>()))>>
  IndexList(const Container& values) {
    for (const auto value : values) push_back(static_cast<std::int64_t>(value));
  }

  void push_back(std::int64_t value) {
    if (size() == max_rank) refuse_rank();
    grow() = value;
  }

 private:
  [[noreturn]] FLIPFOLD_API static void refuse_rank();
};

using Shape = IndexList;
using Strides = IndexList;

/// As in "[2,3]".
FLIPFOLD_API std::string to_string(const IndexList& list);
/// As in "f32", or "bytes12" for an opaque element of 12 bytes.
FLIPFOLD_API std::string to_string(Element element);

/// An element type, a shape and strides. A Layout that exists is sound: its extents are not
/// negative, its strides keep elements aligned, and no size or offset overflows 64 bits.
/// It holds strides in bytes, since a row's pitch need not be a multiple of a 3-byte pixel.
class FLIPFOLD_API FLIPFOLD_ABI_OF_LIBRARY Layout {
 public:
  /// Dense and row-major.
  Layout(Element element, const Shape& shape);
  /// With strides in elements, of either sign.
  Layout(Element element, const Shape& shape, const Strides& strides);
  /// With strides in bytes, which need only be multiples of the element's alignment.
  static Layout from_byte_strides(Element element, const Shape& shape, const Strides& strides);
  /// With `pitch` bytes from one index of dim 0 to the next, and the other dims dense.
  static Layout pitched(Element element, const Shape& shape, std::int64_t pitch);

  Element element() const { return element_; }
  int rank() const { return shape_.size(); }
  const Shape& shape() const { return shape_; }
  const Strides& byte_strides() const { return byte_strides_; }
  /// The number of elements.
  std::int64_t size() const { return size_; }
  /// The elements lie in the bytes [low, high), counted from the first element.
  std::int64_t low() const { return low_; }
  std::int64_t high() const { return high_; }
  /// Row-major with no gaps.
  bool is_dense() const;

 private:
  void measure();

  Element element_;
  Shape shape_;
  Strides byte_strides_;
  std::int64_t size_ = 0;
  std::int64_t low_ = 0;
  std::int64_t high_ = 0;
};

}  // namespace flipfold
