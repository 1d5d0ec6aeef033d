// The side of custom_erased.hpp that is compiled with a user's types. Only custom.hpp needs this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "flipfold/custom_erased.hpp"
#include "flipfold/custom_loops.hpp"

namespace flipfold::detail {

/// A reduction `R` as it applies to arrays of `Elements`, of which there are one or two.
template <class R, class... Elements>
struct Typed {
  using X = std::tuple_element_t<0, std::tuple<Elements...>>;
  using Y = std::tuple_element_t<sizeof...(Elements) - 1, std::tuple<Elements...>>;
  // The first finds a map that does not take these elements, and the second one that is overloaded.
  static constexpr bool maps =
      requires { &R::map; } || requires(R r, Elements... elements) { r.map(elements...); };
  static_assert(maps || sizeof...(Elements) == 1, "a reduction of two arrays needs a map");

  static auto lift([[maybe_unused]] R& reduction, const X& x, [[maybe_unused]] const Y& y) {
    if constexpr (sizeof...(Elements) == 2) {
      return reduction.map(x, y);
    } else if constexpr (maps) {
      return reduction.map(x);
    } else {
      return x;
    }
  }

  using Mapped =
      decltype(lift(std::declval<R&>(), std::declval<const X&>(), std::declval<const Y&>()));
  using Combined = std::decay_t<decltype(std::declval<R&>().combine(std::declval<Mapped>(),
                                                                    std::declval<Mapped>()))>;
  /// An operator on wider numbers widens them. Any other result, such as an expression template, is
  /// converted back.
  using Total = std::conditional_t<std::is_arithmetic_v<Mapped> && std::is_arithmetic_v<Combined>,
                                   Combined, Mapped>;

  static constexpr bool finishes = requires { R::flipfold_finishes; };

  static decltype(auto) finished([[maybe_unused]] R& reduction, Total&& total) {
    if constexpr (finishes) {
      return reduction.finish(std::move(total));
    } else {
      return std::move(total);
    }
  }
  using Result = std::decay_t<decltype(finished(std::declval<R&>(), std::declval<Total>()))>;
};

/// `Slot` is the type of the destination's elements: the result's, or something that it assigns to.
template <class R, class Types, class Slot>
class TypedStack final : public TotalStack {
  using Loops = CustomLoops<R, Types>;
  using Total = typename Types::Total;
  using Cell = typename Loops::Cell;

 public:
  TypedStack(const R& reduction, const std::optional<Total>& init)
      : loops_(reduction), init_(init) {}

  void push(const Terms& terms) override { loops_.append(cells_, terms); }

  void push_init(std::int64_t width) override {
    for (; width > 0; --width) cells_.emplace_back(*init_);
  }

  void take(TotalStack& other) override {
    for (Cell& cell : static_cast<TypedStack&>(other).cells_) cells_.push_back(std::move(cell));
  }

  void join(std::int64_t rows, std::int64_t width) override {
    const auto lowest = cells_.end() - rows * width;
    for (auto row = lowest + width; row != cells_.end(); row += width)
      loops_.add_row(&*lowest, &*row, width);
    cells_.erase(lowest + width, cells_.end());
  }

  void store(std::int64_t first, std::int64_t count, std::byte* to, std::int64_t stride) override {
    if constexpr (std::is_arithmetic_v<Slot> && std::is_same_v<Slot, Total> && !Types::finishes) {
      if (stride == sizeof(Slot)) {
        std::memcpy(to, cells_.data() + first, static_cast<std::size_t>(count * stride));
        return;
      }
    }
    for (std::int64_t j = 0; j < count; ++j) {
      *reinterpret_cast<Slot*>(to + j * stride) =
          Types::finished(loops_.reduction(), std::move(cells_.begin()[first + j].total));
    }
  }

  void clear() override { cells_.clear(); }

 private:
  Loops loops_;
  const std::optional<Total>& init_;
  std::vector<Cell> cells_;
};

template <class R, class Types, class Slot = typename Types::Result>
class TypedReduction final : public CustomReduction {
  using Total = typename Types::Total;

 public:
  TypedReduction(const R& reduction, const std::optional<Total>& init)
      : reduction_(reduction), init_(init) {}

  const Signature& signature() const override {
    static constexpr Signature types{
        ValueType::of<typename Types::X>(),
        ValueType::of<typename Types::Y>(),
        ValueType::of<std::conditional_t<Types::finishes, Total, Slot>>(),
        R::flipfold_commutative,
        std::is_trivially_copyable_v<Slot>,
        Types::finishes,
        ValueType::of<Slot>()};
    return types;
  }

  const void* init() const override { return init_ ? &*init_ : nullptr; }

  std::unique_ptr<TotalStack> make_stack() const override {
    return std::make_unique<TypedStack<R, Types, Slot>>(reduction_, init_);
  }

  const DeviceText* device_text() const override {
    if constexpr (requires { R::flipfold_body; }) {
      static const DeviceText& text = translate(R::flipfold_name, R::flipfold_body, signature());
      return &text;
    } else {
      return nullptr;
    }
  }

 private:
  R reduction_;
  std::optional<Total> init_;
};

}  // namespace flipfold::detail
