#pragma once

#include <optional>
#include <string>
#include <type_traits>

#include "flipfold/array.hpp"
#include "flipfold/options.hpp"
#include "flipfold/prepared.hpp"

namespace flipfold {
namespace detail {
// The inner name is part of these functions' symbols. It changes when ReduceOptions grows.
inline namespace options_2 {

FLIPFOLD_API void reduce(Op op, const RawView& destination, const RawView& source,
                         const ReduceOptions& options);
FLIPFOLD_API RawArray reduced(Op op, std::optional<DType> result, const RawView& source,
                              const ReduceOptions& options);
FLIPFOLD_API PreparedCall prepare(Op op, const RawView& destination, const RawView& source,
                                  const ReduceOptions& options);
FLIPFOLD_API std::string explain(Op op, const RawView& destination, const RawView& source,
                                 const ReduceOptions& options);

}  // namespace options_2

/// The options' type is a template parameter only so that the overloads for BareDims are preferred.
template <class T>
concept OptionsOfReduction = std::convertible_to<const T&, ReduceOptions>;

}  // namespace detail

/// What a reduction allocates: an Array on the source's device. If it has one element it converts
/// to that element, which waits for the device.
template <class T>
class Result : public Array<T> {
 public:
  using Array<T>::Array;
  operator T() const { return this->item(); }
};

inline namespace options_2 {

/// The type and shape of a reduction's result, for callers who allocate it themselves.
FLIPFOLD_API Layout result_layout(Op op, const Layout& source, const ReduceOptions& options = {});

}  // namespace options_2

/// Reduces `source` into `destination`, with an operator that is chosen at run time.
template <Output Destination, Input Source, detail::OptionsOfReduction Options = ReduceOptions>
void reduce(Op op, Destination&& destination, const Source& source, const Options& options = {}) {
  detail::reduce(op, flipfold::view(destination), flipfold::view(source), options);
}

/// The same, into a new array on the source's device.
template <Input Source, detail::OptionsOfReduction Options = ReduceOptions>
[[nodiscard]] AnyArray reduce(Op op, const Source& source, const Options& options = {}) {
  return AnyArray(detail::reduced(op, std::nullopt, flipfold::view(source), options));
}

/// The same call to `reduce`, made ready and not run.
template <Output Destination, Input Source, detail::OptionsOfReduction Options = ReduceOptions>
  requires(!detail::Temporary<Destination>)
[[nodiscard]] PreparedCall prepare_reduce(Op op, Destination&& destination, const Source& source,
                                          const Options& options = {}) {
  return detail::prepare(op, flipfold::view(destination), flipfold::view(source), options);
}

/// The plan and the launches of the same call to `reduce`, as text for people. It runs nothing.
template <Input Destination, Input Source, detail::OptionsOfReduction Options = ReduceOptions>
[[nodiscard]] std::string explain_reduce(Op op, const Destination& destination,
                                         const Source& source, const Options& options = {}) {
  return detail::explain(op, flipfold::view(destination), flipfold::view(source), options);
}

// These catch mistakes, as do the last members of Reduction.
/// \cond

template <Output Destination, Input Source>
FLIPFOLD_WARN_OF_BARE_DIMS void reduce(Op op, Destination&& destination, const Source& source,
                                       const detail::BareDims& bare) {
  flipfold::reduce(op, destination, source, bare.options());
}
template <Input Source>
FLIPFOLD_WARN_OF_BARE_DIMS AnyArray reduce(Op op, const Source& source,
                                           const detail::BareDims& bare) {
  return flipfold::reduce(op, source, bare.options());
}
template <Output Destination, Input Source>
FLIPFOLD_WARN_OF_BARE_DIMS PreparedCall prepare_reduce(Op op, Destination&& destination,
                                                       const Source& source,
                                                       const detail::BareDims& bare) {
  return flipfold::prepare_reduce(op, destination, source, bare.options());
}
template <Input Destination, Input Source>
FLIPFOLD_WARN_OF_BARE_DIMS std::string explain_reduce(Op op, const Destination& destination,
                                                      const Source& source,
                                                      const detail::BareDims& bare) {
  return flipfold::explain_reduce(op, destination, source, bare.options());
}

template <Output Destination, Input Source>
  requires(detail::Temporary<Destination> || detail::Temporary<Source>)
FLIPFOLD_WARN_OF_TEMPORARY [[nodiscard]] PreparedCall prepare_reduce(
    Op op, Destination&& destination, Source&& source, const ReduceOptions& options = {}) {
  return flipfold::prepare_reduce(op, destination, source, options);
}

template <detail::ReadOnly Destination, Input Source>
FLIPFOLD_ADVISE_WRITABLE reduce(Op, Destination&&, const Source&,
                                const ReduceOptions& = {}) = delete;
template <detail::ReadOnly Destination, Input Source>
FLIPFOLD_ADVISE_WRITABLE prepare_reduce(Op, Destination&&, const Source&,
                                        const ReduceOptions& = {}) = delete;
template <Input Source>
FLIPFOLD_ADVISE_DIMS reduce(Op, const Source&, detail::Number auto) = delete;
/// \endcond

/// The type of `sum`, `max` and the rest.
template <Op Operator>
struct Reduction {
  /// `sum(totals, image, {.dims = {0, 1}})`. The destination's type is the result type.
  template <Output Destination, Input Source, detail::OptionsOfReduction Options = ReduceOptions>
  void operator()(Destination&& destination, const Source& source,
                  const Options& options = {}) const {
    flipfold::reduce(Operator, destination, source, options);
  }

  /// `float total = sum(samples)`, or `auto rows = sum(matrix, {.dims = {1}})`.
  template <Input Source, detail::OptionsOfReduction Options = ReduceOptions>
  [[nodiscard]] auto operator()(const Source& source, const Options& options = {}) const {
    using T = ElementOf<Source>;
    if constexpr (std::is_void_v<T>) {
      return flipfold::reduce(Operator, source, options);
    } else {
      static_assert(dtype_of<T> != DType::opaque, "only numbers can be reduced");
      return as<TypeOf<result_type(Operator, dtype_of<T>)>>(source, options);
    }
  }

  /// `double total = sum.as<double>(floats)`: with another result type than the default.
  template <class R, Input Source, detail::OptionsOfReduction Options = ReduceOptions>
  [[nodiscard]] Result<R> as(const Source& source, const Options& options = {}) const {
    return Result<R>(detail::reduced(Operator, dtype_of<R>, flipfold::view(source), options));
  }

  /// \cond
  template <Output Destination, Input Source>
  FLIPFOLD_WARN_OF_BARE_DIMS void operator()(Destination&& destination, const Source& source,
                                             const detail::BareDims& bare) const {
    (*this)(destination, source, bare.options());
  }
  template <Input Source>
  FLIPFOLD_WARN_OF_BARE_DIMS auto operator()(const Source& source,
                                             const detail::BareDims& bare) const {
    return (*this)(source, bare.options());
  }
  template <class R, Input Source>
  FLIPFOLD_WARN_OF_BARE_DIMS Result<R> as(const Source& source,
                                          const detail::BareDims& bare) const {
    return as<R>(source, bare.options());
  }

  template <detail::ReadOnly Destination, Input Source>
  FLIPFOLD_ADVISE_WRITABLE operator()(Destination&&, const Source&,
                                      const ReduceOptions& = {}) const = delete;
  template <Input Source>
  FLIPFOLD_ADVISE_DIMS operator()(const Source&, detail::Number auto) const = delete;
  template <Input Destination, Input Source>
  FLIPFOLD_ADVISE_DIMS operator()(Destination&&, const Source&, detail::Number auto) const = delete;
  template <class R, Input Source>
  FLIPFOLD_ADVISE_DIMS as(const Source&, detail::Number auto) const = delete;
  /// \endcond
};

inline constexpr Reduction<Op::sum> sum;        ///< Integers become 64 bits wide, and wrap.
inline constexpr Reduction<Op::prod> prod;      ///< Integers become 64 bits wide, and wrap.
inline constexpr Reduction<Op::mean> mean;      ///< Integers give `f64`.
inline constexpr Reduction<Op::min> min;        ///< NaN wins, and -0 is below +0.
inline constexpr Reduction<Op::max> max;        ///< NaN wins, and +0 is above -0.
inline constexpr Reduction<Op::minmax> minmax;  ///< Adds a last dim of extent 2.
inline constexpr Reduction<Op::argmin> argmin;  ///< The first position of what `min` gives.
inline constexpr Reduction<Op::argmax> argmax;  ///< The first position of what `max` gives.
inline constexpr Reduction<Op::any> any;        ///< Whether any term is not 0.
inline constexpr Reduction<Op::all> all;        ///< Whether no term is 0.
inline constexpr Reduction<Op::count> count;    ///< How many terms are not 0.
inline constexpr Reduction<Op::bit_and> bit_and;
inline constexpr Reduction<Op::bit_or> bit_or;
inline constexpr Reduction<Op::bit_xor> bit_xor;
inline constexpr Reduction<Op::logsumexp> logsumexp;  ///< log(sum(exp(x))), with no overflow.
inline constexpr Reduction<Op::var> var;  ///< Divides by the number of terms less `correction`.
inline constexpr Reduction<Op::std> std;  ///< The square root of `var`.
inline constexpr Reduction<Op::mean_var> mean_var;  ///< Adds a last dim of extent 2.
inline constexpr Reduction<Op::norm> norm;          ///< Euclidean, with no overflow on the way.

}  // namespace flipfold
