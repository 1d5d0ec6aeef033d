// Reductions with your own type, map and operator. docs/custom.md is the manual.
#pragma once

// The body of a reduction names these headers' types and functions as C does.
#include <math.h>
#include <stdint.h>

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "flipfold/custom_typed.hpp"
#include "flipfold/reduce.hpp"

/// Defines `struct Name`, a reduction for every device. The rest is C: any structs and helpers, an
/// associative `combine` of two totals, and perhaps a `map` from an element, or from one of each of
/// two arrays, to a total. Operands keep their order.
#define FLIPFOLD_REDUCTION(Name, ...) \
  FLIPFOLD_DEFINE_REDUCTION(Name, false, #__VA_ARGS__, __VA_ARGS__)

/// The same, with a promise that `combine(a, b)` is `combine(b, a)`, which is faster.
#define FLIPFOLD_COMMUTATIVE_REDUCTION(Name, ...) \
  FLIPFOLD_DEFINE_REDUCTION(Name, true, #__VA_ARGS__, __VA_ARGS__)

/// In a body, it goes before a function `finish`, which turns each total into a result. Without it,
/// `finish` is a name like any other.
#define FLIPFOLD_FINISH [[maybe_unused]] static constexpr bool flipfold_finishes = true;

#define FLIPFOLD_DEFINE_REDUCTION(Name, commutative, text, ...)          \
  struct Name {                                                          \
    __VA_ARGS__                                                          \
    static constexpr bool flipfold_commutative = commutative;            \
    [[maybe_unused]] static constexpr const char* flipfold_name = #Name; \
    [[maybe_unused]] static constexpr const char* flipfold_body = text;  \
  }

namespace flipfold {

/// What FLIPFOLD_REDUCTION defines, or `reduction` returns.
template <class R>
concept UserReduction = requires { R::flipfold_commutative; };

namespace detail {

template <bool Commutative, class Combine, class MapFunction = void>
struct Lambdas {
  MapFunction map;
  Combine combine;
  static constexpr bool flipfold_commutative = Commutative;
};

template <bool Commutative, class Combine>
struct Lambdas<Commutative, Combine, void> {
  Combine combine;
  static constexpr bool flipfold_commutative = Commutative;
};

template <class Unfinished, class FinishFunction>
struct Finishing : Unfinished {
  FinishFunction finish;
  static constexpr bool flipfold_finishes = true;
};

}  // namespace detail

/// A reduction for `cpu`, of any callables over any copyable types. Each thread calls its own copy.
template <class Combine>
auto reduction(Combine combine) {
  return detail::Lambdas<false, Combine>{std::move(combine)};
}
template <class MapFunction, class Combine>
auto reduction(MapFunction map, Combine combine) {
  return detail::Lambdas<false, Combine, MapFunction>{std::move(map), std::move(combine)};
}
template <class MapFunction, class Combine, class FinishFunction>
auto reduction(MapFunction map, Combine combine, FinishFunction finish) {
  return detail::Finishing<detail::Lambdas<false, Combine, MapFunction>, FinishFunction>{
      {std::move(map), std::move(combine)}, std::move(finish)};
}

template <class Combine>
auto commutative_reduction(Combine combine) {
  return detail::Lambdas<true, Combine>{std::move(combine)};
}
template <class MapFunction, class Combine>
auto commutative_reduction(MapFunction map, Combine combine) {
  return detail::Lambdas<true, Combine, MapFunction>{std::move(map), std::move(combine)};
}
template <class MapFunction, class Combine, class FinishFunction>
auto commutative_reduction(MapFunction map, Combine combine, FinishFunction finish) {
  return detail::Finishing<detail::Lambdas<true, Combine, MapFunction>, FinishFunction>{
      {std::move(map), std::move(combine)}, std::move(finish)};
}

/// Two arrays that broadcast to one shape, on one device, as the source of a reduction whose map
/// takes both.
template <class X, class Y>
struct Zip {
  View<X> x;
  View<Y> y;
};

template <Viewable First, Viewable Second>
auto zip(const First& first, const Second& second) {
  return Zip<ElementOf<const First>, ElementOf<const Second>>{flipfold::view(first),
                                                              flipfold::view(second)};
}

/// \cond
template <Viewable First, Viewable Second>
  requires(detail::Temporary<First> || detail::Temporary<Second>)
FLIPFOLD_WARN_OF_TEMPORARY auto zip(First&& first, Second&& second) {
  return flipfold::zip(first, second);
}
/// \endcond

/// As in ReduceOptions.
template <class Total>
struct CustomOptions {
  Dims dims = Dims::all();
  bool keepdims = false;
  /// Combined once into each output, on the left. A reduction of no terms needs it.
  std::optional<Total> init = std::nullopt;

  std::optional<std::int64_t> items_per_thread = std::nullopt;
  std::optional<std::int64_t> block_size = std::nullopt;
  std::optional<std::int64_t> threads = std::nullopt;
  ThreadPool* pool = nullptr;
  Queue queue = {};
};

/// What a reduction allocates if its results are not trivially copyable, and so cannot be an Array.
template <class T>
class HostResult {
 public:
  HostResult(const Shape& shape, std::vector<T> totals)
      : shape_(shape), totals_(std::move(totals)) {}

  const Shape& shape() const { return shape_; }
  const std::vector<T>& to_vector() const& { return totals_; }
  std::vector<T> to_vector() && { return std::move(totals_); }
  T item() const {
    detail::require_one_element(shape_);
    return totals_.front();
  }
  operator T() const { return item(); }

 private:
  Shape shape_;
  std::vector<T> totals_;
};

namespace detail {

template <class... Types>
struct TypeList {};

template <class Result, class... Parameters>
TypeList<std::remove_cvref_t<Parameters>...> parameters_of(Result (*)(Parameters...));
template <class Result, class R, class... Parameters>
TypeList<std::remove_cvref_t<Parameters>...> parameters_of(Result (R::*)(Parameters...));

template <class First, class Second>
TypeList<First> first_of(TypeList<First, Second>);

template <class R, class... Elements>
Typed<R, Elements...> typed_for(TypeList<Elements...>);

template <class Source>
struct Sources;

template <Viewable Source>
struct Sources<Source> {
  using Elements = TypeList<std::remove_const_t<ElementOf<const Source>>>;
  static auto views(const Source& source) {
    return std::pair(flipfold::view(source), flipfold::view(source));
  }
};

template <class X, class Y>
struct Sources<Zip<X, Y>> {
  using Elements = TypeList<std::remove_const_t<X>, std::remove_const_t<Y>>;
  static auto views(const Zip<X, Y>& zipped) { return std::pair(zipped.x, zipped.y); }
};

template <class Source>
concept CustomSource = requires { typename Sources<Source>::Elements; };

/// An AnyView's type is checked when the call runs, as is which number a number is.
template <class Given, class Wanted>
inline constexpr bool stands_for =
    std::is_void_v<Given> || std::is_same_v<Given, Wanted> ||
    (dtype_of<Wanted> != DType::opaque && std::is_arithmetic_v<Given>);

/// The library widens these as it reads them.
template <class Given, class Wanted>
inline constexpr bool widens_to =
    std::is_same_v<Wanted, float> &&
    (std::is_same_v<Given, Float16> || std::is_same_v<Given, BFloat16>);

template <class... Given, class... Wanted>
constexpr bool all_stand_for(TypeList<Given...> /*given*/, TypeList<Wanted...> /*wanted*/) {
  if constexpr (sizeof...(Given) == sizeof...(Wanted))
    return ((stands_for<Given, Wanted> || widens_to<Given, Wanted>) && ...);
  return false;
}

/// Lambdas take the source's elements, and a portable reduction says which it takes.
template <class R, class Source>
auto find_types() {
  constexpr typename Sources<Source>::Elements given;
  if constexpr (!requires { R::flipfold_body; }) {
    return decltype(typed_for<R>(given))();
  } else {
    constexpr auto wanted = [] {
      if constexpr (requires { &R::map; }) {
        return decltype(parameters_of(&R::map))();
      } else {
        return decltype(first_of(parameters_of(&R::combine)))();
      }
    }();
    static_assert(all_stand_for(given, wanted),
                  "the source's elements are not what this reduction takes");
    using Types = decltype(typed_for<R>(wanted));
    using Total = typename Types::Total;
    static_assert(std::is_same_v<typename Types::Combined, Total> &&
                      std::is_same_v<decltype(parameters_of(&R::combine)), TypeList<Total, Total>>,
                  "combine must take two totals and return one, all of one type");
    return Types();
  }
}

template <class R, class Source>
using TypesOf = decltype(find_types<R, Source>());

}  // namespace detail

/// What `R` combines, of `Source`.
template <UserReduction R, detail::CustomSource Source>
using TotalOf = typename detail::TypesOf<R, Source>::Total;

/// What it gives: a total, or what `finish` makes of one.
template <UserReduction R, detail::CustomSource Source>
using ResultOf = typename detail::TypesOf<R, Source>::Result;

namespace detail {

/// Calls `action` with the CustomCall. It lasts only that long, unless `Kept`.
template <class Slot, bool Kept = false, class R, class Source>
auto with_call(const R& reduction, const Source& source,
               const CustomOptions<TotalOf<R, Source>>& options, const auto& action) {
  using Erased = TypedReduction<R, TypesOf<R, Source>, Slot>;
  const Erased erased(reduction, options.init);
  const auto [x, y] = Sources<Source>::views(source);
  return action(CustomCall{Kept ? std::make_shared<const Erased>(erased)
                                : std::shared_ptr<const Erased>(std::shared_ptr<void>(), &erased),
                           x,
                           y,
                           {.dims = options.dims,
                            .keepdims = options.keepdims,
                            .items_per_thread = options.items_per_thread,
                            .block_size = options.block_size,
                            .threads = options.threads,
                            .pool = options.pool,
                            .queue = options.queue}});
}

/// As for OptionsOfReduction.
template <class Options, class R, class Source>
concept OptionsFor = std::convertible_to<const Options&, CustomOptions<TotalOf<R, Source>>>;

template <class Destination, class Total>
concept DestinationFor =
    Viewable<Destination> && !std::is_const_v<ElementOf<Destination>> &&
    stands_for<ElementOf<Destination>, Total> &&
    (std::is_trivially_copyable_v<Total> || !std::is_void_v<ElementOf<Destination>>);

}  // namespace detail

/// `reduce(Product{}, totals, matrices, {.dims = {1}})`. The source may be a `zip` of two arrays.
template <UserReduction R, detail::CustomSource Source,
          detail::DestinationFor<ResultOf<R, Source>> Destination,
          detail::OptionsFor<R, Source> Options = CustomOptions<TotalOf<R, Source>>>
void reduce(const R& reduction, Destination&& destination, const Source& source,
            const Options& options = {}) {
  detail::with_call<ResultOf<R, Source>>(
      reduction, source, options,
      [&](const detail::CustomCall& call) { detail::reduce(call, flipfold::view(destination)); });
}

/// The same, into a new Result on the source's device, or else a HostResult.
template <UserReduction R, detail::CustomSource Source,
          detail::OptionsFor<R, Source> Options = CustomOptions<TotalOf<R, Source>>>
[[nodiscard]] auto reduce(const R& reduction, const Source& source, const Options& options = {}) {
  using Value = ResultOf<R, Source>;
  if constexpr (std::is_trivially_copyable_v<Value>) {
    return detail::with_call<Value>(reduction, source, options, [](const detail::CustomCall& call) {
      return Result<Value>(detail::reduced(call));
    });
  } else {
    using Slot = std::optional<Value>;
    return detail::with_call<Slot>(reduction, source, options, [](const detail::CustomCall& call) {
      const Layout layout(Element::of<Slot>(), detail::result_shape(call));
      std::vector<Slot> slots(static_cast<std::size_t>(layout.size()));
      detail::reduce(call, View<Slot>(slots.data(), layout));
      std::vector<Value> values;
      values.reserve(slots.size());
      for (Slot& slot : slots) values.push_back(std::move(*slot));
      return HostResult<Value>(layout.shape(), std::move(values));
    });
  }
}

/// The same call to `reduce`, made ready and not run. It keeps its own copy of `reduction` and
/// `init`.
template <UserReduction R, detail::CustomSource Source,
          detail::DestinationFor<ResultOf<R, Source>> Destination,
          detail::OptionsFor<R, Source> Options = CustomOptions<TotalOf<R, Source>>>
  requires(!detail::Temporary<Destination>)
[[nodiscard]] PreparedCall prepare_reduce(const R& reduction, Destination&& destination,
                                          const Source& source, const Options& options = {}) {
  return detail::with_call<ResultOf<R, Source>, true>(
      reduction, source, options, [&](const detail::CustomCall& call) {
        return detail::prepare(call, flipfold::view(destination));
      });
}

/// The plan and the launches of the same call to `reduce`, as text for people. It runs nothing.
template <UserReduction R, detail::CustomSource Source, Viewable Destination>
[[nodiscard]] std::string explain_reduce(const R& reduction, const Destination& destination,
                                         const Source& source,
                                         const CustomOptions<TotalOf<R, Source>>& options = {}) {
  return detail::with_call<ResultOf<R, Source>>(
      reduction, source, options, [&](const detail::CustomCall& call) {
        return detail::explain(call, flipfold::view(destination));
      });
}

// The rest catch mistakes.
/// \cond

template <UserReduction R, detail::CustomSource Source,
          detail::DestinationFor<ResultOf<R, Source>> Destination>
FLIPFOLD_WARN_OF_BARE_DIMS void reduce(const R& reduction, Destination&& destination,
                                       const Source& source, const detail::BareDims& bare) {
  flipfold::reduce(reduction, destination, source,
                   bare.options<CustomOptions<TotalOf<R, Source>>>());
}
template <UserReduction R, detail::CustomSource Source>
FLIPFOLD_WARN_OF_BARE_DIMS auto reduce(const R& reduction, const Source& source,
                                       const detail::BareDims& bare) {
  return flipfold::reduce(reduction, source, bare.options<CustomOptions<TotalOf<R, Source>>>());
}
template <UserReduction R, detail::CustomSource Source,
          detail::DestinationFor<ResultOf<R, Source>> Destination>
FLIPFOLD_WARN_OF_BARE_DIMS PreparedCall prepare_reduce(const R& reduction,
                                                       Destination&& destination,
                                                       const Source& source,
                                                       const detail::BareDims& bare) {
  return flipfold::prepare_reduce(reduction, destination, source,
                                  bare.options<CustomOptions<TotalOf<R, Source>>>());
}

template <UserReduction R, class Source, class Destination>
  requires(detail::Temporary<Destination> || detail::Temporary<Source>)
FLIPFOLD_WARN_OF_TEMPORARY [[nodiscard]] PreparedCall prepare_reduce(
    const R& reduction, Destination&& destination, Source&& source,
    const CustomOptions<TotalOf<R, std::remove_cvref_t<Source>>>& options = {}) {
  return flipfold::prepare_reduce(reduction, destination, source, options);
}

template <UserReduction R, detail::CustomSource Source, detail::ReadOnly Destination>
FLIPFOLD_ADVISE_WRITABLE reduce(const R&, Destination&&, const Source&,
                                const CustomOptions<TotalOf<R, Source>>& = {}) = delete;
template <UserReduction R, detail::CustomSource Source>
FLIPFOLD_ADVISE_DIMS reduce(const R&, const Source&, detail::Number auto) = delete;
/// \endcond

}  // namespace flipfold
