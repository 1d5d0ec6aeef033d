// Element types, as run-time values and as C++ types.
#pragma once

#include <array>
#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "flipfold/float16.hpp"

namespace flipfold {

/// `opaque` is any other type, of any size. It can be reversed, or reduced with a user's operator.
enum class DType : std::uint8_t {
  boolean,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  f16,
  bf16,
  f32,
  f64,
  c64,
  c128,
  opaque
};

namespace detail {

using NumberTypes = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                               std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, Float16,
                               BFloat16, float, double, std::complex<float>, std::complex<double>>;

struct DTypeFacts {
  std::string_view name;
  int size;
};

inline constexpr std::array<DTypeFacts, 16> dtype_facts{{
    {"bool", 1},
    {"i8", 1},
    {"i16", 2},
    {"i32", 4},
    {"i64", 8},
    {"u8", 1},
    {"u16", 2},
    {"u32", 4},
    {"u64", 8},
    {"f16", 2},
    {"bf16", 2},
    {"f32", 4},
    {"f64", 8},
    {"c64", 8},
    {"c128", 16},
    {"opaque", 0},
}};

}  // namespace detail

constexpr std::string_view name(DType type) {
  return detail::dtype_facts[static_cast<std::size_t>(type)].name;
}

/// In bytes; 0 for `opaque`, whose size is in its `Element`.
constexpr int size_of(DType type) {
  return detail::dtype_facts[static_cast<std::size_t>(type)].size;
}

constexpr bool is_signed(DType type) { return type >= DType::i8 && type <= DType::i64; }
constexpr bool is_unsigned(DType type) { return type >= DType::u8 && type <= DType::u64; }
constexpr bool is_float(DType type) { return type >= DType::f16 && type <= DType::f64; }
constexpr bool is_complex(DType type) { return type == DType::c64 || type == DType::c128; }

/// The integer type of `size` bytes, which is 1, 2, 4 or 8.
constexpr DType integer_type(int size, bool with_sign) {
  return static_cast<DType>(static_cast<int>(with_sign ? DType::i8 : DType::u8) +
                            std::countr_zero(static_cast<unsigned>(size)));
}

template <DType Type>
using TypeOf = std::tuple_element_t<static_cast<std::size_t>(Type), detail::NumberTypes>;

namespace detail {

template <class T, std::size_t Candidate = 0>
constexpr DType find_dtype() {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8) {
    return integer_type(sizeof(T), std::is_signed_v<T>);  // `char` and `long long` too
  } else if constexpr (Candidate == std::tuple_size_v<NumberTypes>) {
    return DType::opaque;
  } else if constexpr (std::is_same_v<T, std::tuple_element_t<Candidate, NumberTypes>>) {
    return static_cast<DType>(Candidate);
  } else {
    return find_dtype<T, Candidate + 1>();
  }
}

}  // namespace detail

template <class T>
inline constexpr DType dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

/// What an array holds: a type and its size in bytes.
struct Element {
  DType dtype;
  std::int64_t size;

  constexpr Element(DType type) : dtype(type), size(size_of(type)) {}

  static constexpr Element opaque(std::int64_t bytes) {
    Element element(DType::opaque);
    element.size = bytes;
    return element;
  }

  template <class T>
  static constexpr Element of() {
    return dtype_of<T> == DType::opaque ? opaque(sizeof(T)) : Element(dtype_of<T>);
  }

  /// What every element's address must be a multiple of.
  constexpr std::int64_t alignment() const {
    if (dtype == DType::opaque) return 1;
    return is_complex(dtype) ? size / 2 : size;
  }

  bool operator==(const Element&) const = default;
};

}  // namespace flipfold
