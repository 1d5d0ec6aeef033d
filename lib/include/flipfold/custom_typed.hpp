// The side of custom_erased.hpp that is compiled with a user's types. Only custom.hpp needs this.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "flipfold/custom_erased.hpp"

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
};

/// `Slot` is the type of the destination's elements: the total's, or something that it assigns to.
template <class R, class Types, class Slot>
class TypedStack final : public TotalStack {
  using X = typename Types::X;
  using Y = typename Types::Y;
  using Total = typename Types::Total;
  /// So that `bool` gets a plain vector.
  struct Cell {
    Total total;
  };

 public:
  TypedStack(const R& reduction, const std::optional<Total>& init)
      : reduction_(reduction), init_(init) {}

  void push(const Terms& terms) override {
    const auto base = cells_.size();
    for (std::int64_t j = 0; j < terms.outputs; ++j) cells_.push_back({term<false>(terms, j, 0)});
    if (terms.across.x == sizeof(X) && terms.across.y == sizeof(Y)) {
      add_rest<true>(&cells_[base], terms);
    } else {
      add_rest<false>(&cells_[base], terms);
    }
  }

  void push_init(std::int64_t width) override {
    for (; width > 0; --width) cells_.push_back({*init_});
  }

  void take(TotalStack& other) override {
    for (Cell& cell : static_cast<TypedStack&>(other).cells_) cells_.push_back(std::move(cell));
  }

  void join(std::int64_t rows, std::int64_t width) override {
    const auto lowest = cells_.end() - rows * width;
    for (auto row = lowest + width; row != cells_.end(); row += width) {
      for (std::int64_t j = 0; j < width; ++j) add(lowest[j], std::move(row[j].total));
    }
    cells_.erase(lowest + width, cells_.end());
  }

  void store(std::int64_t first, std::int64_t count, std::byte* to, std::int64_t stride) override {
    for (std::int64_t j = 0; j < count; ++j) {
      *reinterpret_cast<Slot*>(to + j * stride) = std::move(cells_.begin()[first + j].total);
    }
  }

  void clear() override { cells_.clear(); }

 private:
  template <bool Dense>
  Total term(const Terms& terms, std::int64_t output, std::int64_t number) {
    const Step across = Dense ? Step{sizeof(X), sizeof(Y)} : terms.across;
    return static_cast<Total>(Types::lift(
        reduction_,
        *reinterpret_cast<const X*>(terms.x + output * across.x + number * terms.down.x),
        *reinterpret_cast<const Y*>(terms.y + output * across.y + number * terms.down.y)));
  }

  Total combine(Total&& left, Total&& right) {
    return static_cast<Total>(reduction_.combine(std::move(left), std::move(right)));
  }

  void add(Cell& cell, Total more) { cell.total = combine(std::move(cell.total), std::move(more)); }

  /// Four terms at a time, so that a total waits for the one before it only once.
  template <bool Dense>
  void add_rest(Cell* cells, const Terms terms) {
    std::int64_t r = 1;
    for (; r + 4 <= terms.count; r += 4) {
      const auto four = [&](std::int64_t j) __attribute__((always_inline)) {
        return combine(combine(term<Dense>(terms, j, r), term<Dense>(terms, j, r + 1)),
                       combine(term<Dense>(terms, j, r + 2), term<Dense>(terms, j, r + 3)));
      };
      std::int64_t j = 0;
      if constexpr (Dense &&
                    std::is_arithmetic_v<Total>) {  // At -O2, only a fixed count vectorises.
        for (; j + 16 <= terms.outputs; j += 16) {
          std::array<Total, 16> more;
          for (std::size_t i = 0; i < more.size(); ++i)
            more[i] = four(j + static_cast<std::int64_t>(i));
          for (std::size_t i = 0; i < more.size(); ++i) add((cells + j)[i], more[i]);
        }
      }
      for (; j < terms.outputs; ++j) add(cells[j], four(j));
    }
    for (; r < terms.count; ++r) {
      for (std::int64_t j = 0; j < terms.outputs; ++j) add(cells[j], term<Dense>(terms, j, r));
    }
  }

  R reduction_;
  const std::optional<Total>& init_;
  std::vector<Cell> cells_;
};

template <class R, class Types, class Slot = typename Types::Total>
class TypedReduction final : public CustomReduction {
  using Total = typename Types::Total;

 public:
  TypedReduction(const R& reduction, const std::optional<Total>& init)
      : reduction_(reduction), init_(init) {}

  const Signature& signature() const override {
    static constexpr Signature types{ValueType::of<typename Types::X>(),
                                     ValueType::of<typename Types::Y>(), ValueType::of<Slot>(),
                                     R::flipfold_commutative, std::is_trivially_copyable_v<Slot>};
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
