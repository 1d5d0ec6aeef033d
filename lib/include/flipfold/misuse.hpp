// What the overloads that catch common mistakes are made of. No correct call chooses one.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>

#include "flipfold/options.hpp"
#include "flipfold/view.hpp"

namespace flipfold::detail {

template <std::size_t Length>
struct Text {
  constexpr Text(const char (&given)[Length]) {
    std::copy_n(given, Length, text);
  }  // NOLINT(*-c-arrays)
  char text[Length]{};  // NOLINT(*-c-arrays): GCC prints it as a string
};

template <Text>
struct Advice {};

/// The return type of a deleted overload. Clang prints the attribute's text, and GCC the type's.
#define FLIPFOLD_ADVISE(text) __attribute__((unavailable(text))) ::flipfold::detail::Advice<text>

#define FLIPFOLD_ADVISE_DIMS FLIPFOLD_ADVISE("dims are an option: write {.dims = {1}}")
#define FLIPFOLD_ADVISE_WRITABLE \
  FLIPFOLD_ADVISE("the destination comes first, and its elements must not be const")

#define FLIPFOLD_WARN_OF_BARE_DIMS                                              \
  [[deprecated(                                                                 \
      "{0, 1} means dim 0 with keepdims: write {.dims = {0, 1}} for two dims, " \
      "or {.dims = {0}, .keepdims = true}")]]

template <class T>
concept Number = std::integral<T> && !std::same_as<T, bool>;

/// An array that cannot be a destination.
template <class X>
concept ReadOnly = Input<X> && !Output<X>;

/// Options that are written as two bare numbers, as in `sum(a, {0, 1})`. An overload that takes
/// these is more specialised than one whose options have a deduced type, and so is chosen first.
struct BareDims {
  /// Any number but 0 and 1 fails to compile here, as it would if it were narrowed to `bool`.
  struct Second {
    consteval Second(Number auto number) : keepdims(number != 0) {
      if (number != 0 && number != 1) dims_are_an_option_so_write_dot_dims_before_the_list();
    }
    static void dims_are_an_option_so_write_dot_dims_before_the_list();
    bool keepdims;
  };

  BareDims(std::integral auto first, Second second) : dims(first), keepdims(second.keepdims) {}

  template <class Options = ReduceOptions>
  Options options() const {
    return {.dims = dims, .keepdims = keepdims};
  }

  Dims dims;
  bool keepdims;
};

}  // namespace flipfold::detail
