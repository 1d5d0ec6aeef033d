// Exact sums of data that comes in parts. docs/partial-sums.md is the manual.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "flipfold/reduce.hpp"

namespace flipfold {
namespace detail::cpu {

class ExactTotals;

}  // namespace detail::cpu

/// An exact sum that has not been rounded yet, for each element of a result. It lives on the host.
/// However its terms were split, added and merged, `value` has the bits of one exact sum of them
/// all. A member that throws has changed nothing.
class FLIPFOLD_API FLIPFOLD_ABI_OF_LIBRARY PartialSum {
 public:
  /// A sum of no terms, whose result will have this type and shape.
  explicit PartialSum(DType type, const Shape& shape = {});

  // A copy is cheap: it shares the state, which is never changed in place. So there is no move,
  // and no empty shell that one would leave.
  PartialSum(const PartialSum&) = default;
  PartialSum& operator=(const PartialSum&) = default;
  ~PartialSum() = default;

  DType dtype() const { return type_; }
  const Shape& shape() const { return shape_; }

  /// Adds what `sum` would, with these options, into a destination of this type and shape. The
  /// array may be on any device, which this waits for. It takes neither `weights` nor `segments`.
  template <Input Source>
  void add(const Source& source, const ReduceOptions& options = {}) {
    add_view(flipfold::view(source), options);
  }

  /// Merges another of the same type and shape.
  PartialSum& operator+=(const PartialSum& other);
  friend PartialSum operator+(PartialSum a, const PartialSum& b) { return a += b; }

  /// The sums, each rounded once, as an array on the host.
  AnyArray value() const { return AnyArray(rounded(type_, false)); }
  /// The same with a static type, which must be the sum's: `float total = part.value<float>()`.
  template <class T>
  Result<T> value() const {
    return Result<T>(rounded(dtype_of<T>, false));
  }
  /// Each sum over its number of terms, rounded once.
  AnyArray mean() const { return AnyArray(rounded(type_, true)); }
  template <class T>
  Result<T> mean() const {
    return Result<T>(rounded(dtype_of<T>, true));
  }

  /// Equal sums of as many terms have equal bytes, on every machine. Later releases read them.
  std::vector<std::byte> to_bytes() const { return encoded().to_vector(); }
  /// Throws InvalidArgument for bytes that are damaged, or are of a later version.
  static PartialSum from_bytes(std::span<const std::byte> bytes);

  /// The most lists of limbs that may be added up at once.
  static constexpr std::int64_t max_addends = (std::int64_t{1} << 21) - 1;

  /// The sum as integers with room to spare. Adding such lists element by element, as `MPI_SUM`
  /// does, merges their sums. They must be of one type and shape, and for the same `places`: by
  /// default all that the type has, and at least `places_in_use()`.
  std::vector<std::int64_t> limbs(std::optional<Range> places = std::nullopt) const {
    return limbs_at(places).to_vector();
  }
  /// A sum of this one's type and shape, from such a list or a total of them.
  PartialSum with_limbs(std::span<const std::int64_t> limbs,
                        std::optional<Range> places = std::nullopt) const;
  /// The lowest place whose limbs are not all 0, and one past the highest; or 0 and 0.
  Range places_in_use() const;

 private:
  PartialSum(DType type, const Shape& shape, std::shared_ptr<detail::cpu::ExactTotals> totals);

  void add_view(const detail::RawView& source, const ReduceOptions& options);
  detail::RawArray rounded(DType type, bool divides) const;
  Array<std::byte> encoded() const;
  Array<std::int64_t> limbs_at(std::optional<Range> places) const;

  DType type_;
  Shape shape_;
  std::shared_ptr<const detail::cpu::ExactTotals> totals_;
};

/// The partial sum of one array, with the type and shape of `sum(source, options)`.
template <Input Source>
[[nodiscard]] PartialSum partial_sum(const Source& source, const ReduceOptions& options = {}) {
  const auto& terms = flipfold::view(source);
  const Layout result = result_layout(Op::sum, terms.layout(), options);
  PartialSum part(result.element().dtype, result.shape());
  part.add(terms, options);
  return part;
}

}  // namespace flipfold
