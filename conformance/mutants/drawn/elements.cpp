#include "elements.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

namespace flipfold::drawn {
namespace {

const std::vector<float>& f16_values() {
  static const std::vector<float> table = [] {
    std::vector<float> values(65536);
    for (int bits = 0; bits < 32768; ++bits) {
      const int exponent = bits >> 10;
      const auto fraction = static_cast<float>(bits & 1023);
      values[bits] = exponent == 31  ? (fraction == 0 ? HUGE_VALF : std::nanf(""))
                     : exponent == 0 ? std::ldexp(fraction, -24)
                                     : std::ldexp(1024 + fraction, exponent - 25);
      values[bits + 32768] = -values[bits];
    }
    return values;
  }();
  return table;
}

std::uint16_t to_f16(float x) {
  const std::uint32_t sign = std::signbit(x) ? 0x8000 : 0;
  const float size = std::abs(x);
  const auto bits = std::bit_cast<std::uint32_t>(size);
  if (std::isnan(x)) return 0x7e00;
  if (size >= 65520) return sign | 0x7c00;
  // The last place of 0.5 is that of a subnormal f16, so the addition does the rounding.
  if (size < 0x1p-14F) return sign | (std::bit_cast<std::uint32_t>(size + 0.5F) - 0x3f000000);
  return sign | ((bits - 0x38000000 + 0xfff + (bits >> 13 & 1)) >> 13);
}

std::uint16_t to_bf16(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  return std::isnan(x) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

template <class Visit>
void for_each_place(Places places, Visit visit) {
  if (places.offsets != nullptr) {
    for (std::int64_t i = 0; i < places.count; ++i) visit(i, places.first + places.offsets[i]);
  } else {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < places.count; ++i) visit(i, places.first + i * places.step);
  }
}

template <class T, class Widen>
void load_as(Places places, Word* words, Widen widen) {
  for_each_place(places, [=](std::int64_t i, const std::byte* place) {
    T element;
    std::memcpy(&element, place, sizeof element);
    words[i] = widen(element);
  });
}

template <class Unsigned>
void load_integers(const Type& type, Places places, Word* words) {
  if (type.kind == Kind::signed_integer) {
    load_as<Unsigned>(places, words, [](Word x) { return sign_extended(x, 8 * sizeof(Unsigned)); });
  } else {
    load_as<Unsigned>(places, words, [](Word x) { return x; });
  }
}

template <class Narrow>
void store_as(Places places, const Word* words, Narrow narrow) {
  for_each_place(places, [=](std::int64_t i, std::byte* place) {
    const auto element = narrow(words[i]);
    std::memcpy(place, &element, sizeof element);
  });
}

}  // namespace

const Type& type_named(std::string_view name) {
  for (const Type& type : types) {
    if (type.name == name) return type;
  }
  return types.back();
}

void load(const Type& type, Places places, Word* words) {
  if (type.kind == Kind::boolean) {
    load_as<std::uint8_t>(places, words, [](std::uint8_t x) { return static_cast<Word>(x != 0); });
  } else if (type.bytes == 8) {
    load_as<Word>(places, words, [](Word x) { return x; });
  } else if (type.kind != Kind::real) {
    (type.bytes == 1   ? load_integers<std::uint8_t>
     : type.bytes == 2 ? load_integers<std::uint16_t>
                       : load_integers<std::uint32_t>)(type, places, words);
  } else if (type.bytes == 4) {
    load_as<float>(places, words, [](float x) { return as_word(x); });
  } else if (type.name == "f16") {
    const float* const values = f16_values().data();
    load_as<std::uint16_t>(places, words, [=](std::uint16_t x) { return as_word(values[x]); });
  } else {
    load_as<std::uint16_t>(places, words,
                           [](std::uint32_t x) { return as_word(std::bit_cast<float>(x << 16)); });
  }
}

void store(const Type& type, Places places, const Word* words) {
  if (type.bytes == 8) {
    store_as(places, words, [](Word x) { return x; });
  } else if (type.bytes == 1) {
    store_as(places, words, [](Word x) { return static_cast<std::uint8_t>(x); });
  } else if (type.kind != Kind::real && type.bytes == 2) {
    store_as(places, words, [](Word x) { return static_cast<std::uint16_t>(x); });
  } else if (type.kind != Kind::real) {
    store_as(places, words, [](Word x) { return static_cast<std::uint32_t>(x); });
  } else if (type.bytes == 4) {
    store_as(places, words, [](Word x) { return static_cast<float>(as_real(x)); });
  } else if (type.name == "f16") {
    store_as(places, words, [](Word x) { return to_f16(static_cast<float>(as_real(x))); });
  } else {
    store_as(places, words, [](Word x) { return to_bf16(static_cast<float>(as_real(x))); });
  }
}

Word stored_as(const Type& type, Word word) {
  std::array<std::byte, 8> element{};
  store(type, {element.data(), 0, nullptr, 1}, &word);
  load(type, {element.data(), 0, nullptr, 1}, &word);
  return word;
}

double largest_finite(const Type& real) {
  if (real.bytes == 2) return real.name == "f16" ? 65504 : 0x1.fep127;
  return real.bytes == 4 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

}  // namespace flipfold::drawn
