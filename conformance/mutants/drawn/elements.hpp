// Element types, and their conversion to and from the 64-bit words that all arithmetic works in.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace flipfold::drawn {

enum class Kind : std::uint8_t { boolean, signed_integer, unsigned_integer, real, complex, opaque };

struct Type {
  std::string_view name;
  Kind kind;
  int bytes;

  constexpr int bits() const { return 8 * bytes; }
};

/// An opaque element's size comes with each call.
inline constexpr std::array<Type, 16> types{{{"bool", Kind::boolean, 1},
                                             {"i8", Kind::signed_integer, 1},
                                             {"i16", Kind::signed_integer, 2},
                                             {"i32", Kind::signed_integer, 4},
                                             {"i64", Kind::signed_integer, 8},
                                             {"u8", Kind::unsigned_integer, 1},
                                             {"u16", Kind::unsigned_integer, 2},
                                             {"u32", Kind::unsigned_integer, 4},
                                             {"u64", Kind::unsigned_integer, 8},
                                             {"f16", Kind::real, 2},
                                             {"bf16", Kind::real, 2},
                                             {"f32", Kind::real, 4},
                                             {"f64", Kind::real, 8},
                                             {"c64", Kind::complex, 8},
                                             {"c128", Kind::complex, 16},
                                             {"bytes", Kind::opaque, 0}}};

/// Any name that is not a number type's is opaque.
const Type& type_named(std::string_view name);

/// An integer, extended by its sign; a `bool` as 0 or 1; or a float, as the bits of a double.
using Word = std::uint64_t;

inline double as_real(Word word) { return std::bit_cast<double>(word); }
inline Word as_word(double real) { return std::bit_cast<Word>(real); }
inline std::int64_t as_signed(Word word) { return static_cast<std::int64_t>(word); }
inline Word zero_extended(Word word, int bits) { return word << (64 - bits) >> (64 - bits); }
inline Word sign_extended(Word word, int bits) {
  return static_cast<Word>(as_signed(word << (64 - bits)) >> (64 - bits));
}

/// The value of an integer, rounded to a double.
inline double integer_as_real(Word word, const Type& type) {
  return type.kind == Kind::unsigned_integer ? static_cast<double>(word)
                                             : static_cast<double>(as_signed(word));
}

/// Where some elements are: evenly spaced, or else at a table of offsets.
struct Places {
  std::byte* first;
  std::int64_t step;
  const std::int64_t* offsets;
  std::int64_t count;

  std::byte* operator[](std::int64_t i) const {
    return first + (offsets != nullptr ? offsets[i] : i * step);
  }
};

void load(const Type& type, Places places, Word* words);
/// Floats are rounded to nearest, and integers wrap.
void store(const Type& type, Places places, const Word* words);
/// What is left of `word` once it has been stored as `type`.
Word stored_as(const Type& type, Word word);
double largest_finite(const Type& real);

}  // namespace flipfold::drawn
