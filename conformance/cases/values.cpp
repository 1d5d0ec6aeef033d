#include "cases/values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "cases/literal.hpp"

namespace flipfold::conformance {
namespace {

double largest_finite(DType type) {
  switch (type) {
    case DType::f16: return 65504;
    case DType::bf16: return 0x1.fep127;
    case DType::f32: return std::numeric_limits<float>::max();
    default: return std::numeric_limits<double>::max();
  }
}

/// Magnitudes that lie an ulp, or half of one, or many ulps below each other.
double draw_spread(std::uint64_t choice, DType type, std::uint64_t seed) {
  const int p = type == DType::f16 ? 11 : type == DType::bf16 ? 8 : type == DType::f32 ? 24 : 53;
  const int most = std::ilogb(largest_finite(type));
  const int top = std::array{0, most, most / 2, p - most}[seed % 4];
  const int below = std::array{0, 0, 1, p - 1, p, p + 1, 2 * p, 5 * p}[choice % 8];
  return std::ldexp(choice / 8 % 2 == 0 ? 1 : 1 + std::ldexp(1.0, 1 - p),
                    std::max(top - below, 2 - most - p));
}

double unit_of(std::uint64_t word) {
  return static_cast<double>(static_cast<std::int64_t>(word >> 11)) * 0x1p-53;
}

double draw_float(std::uint64_t seed, std::uint64_t n, Values values, DType type) {
  const std::uint64_t word = random_word(seed, n);
  const double unit = unit_of(word);
  if (values == Values::random) return 2 * unit - 1;
  const double sign = (word & 1) != 0 ? -1 : 1;
  const std::uint64_t choice = word >> 1;
  switch (values) {
    case Values::whole: return sign * static_cast<double>(1 + choice % 3);
    case Values::ties: return static_cast<double>(choice % 3) - 1;
    case Values::positive: return 1 + unit;
    case Values::negative: return -1 - unit;
    case Values::factors: return sign * (1 + (unit - 0.5) / 16);
    case Values::zeros: return sign * 0.0;
    case Values::spread: return sign * draw_spread(choice, type, seed);
    default: {
      using Limits = std::numeric_limits<double>;
      const std::array specials{0.0, 1.0, largest_finite(type), Limits::infinity(),
                                Limits::quiet_NaN()};
      return std::copysign(specials[choice % specials.size()], sign);
    }
  }
}

/// The low bits are the element.
std::uint64_t draw_integer(std::uint64_t word, Values values, std::int64_t size) {
  const std::uint64_t top = std::uint64_t{1} << (8 * size - 1);
  const std::uint64_t choice = word >> 1;
  switch (values) {
    case Values::whole: return (word & 1) != 0 ? 0 - (1 + choice % 3) : 1 + choice % 3;
    case Values::ties: return choice % 3 - 1;
    case Values::positive: return (word | 1) & ~top;
    case Values::negative: return word | top;
    case Values::factors: return word | 1;
    case Values::zeros: return 0;
    case Values::special:
      return std::array<std::uint64_t, 5>{0, 1, ~0ULL, top, top - 1}[choice % 5];
    default: return word;
  }
}

void store_low_bytes(std::byte* to, std::uint64_t word, std::int64_t size) {
  with_known_size(size,
                  [&](auto bytes) { std::memcpy(to, &word, std::min<std::size_t>(bytes, 8)); });
}

}  // namespace

void draw_element(std::byte* to, Element element, Values values, std::uint64_t seed,
                  std::uint64_t position) {
  const DType type = element.dtype;
  if (values == Values::bits || type == DType::opaque) {
    const auto words = static_cast<std::uint64_t>(element.size + 7) / 8;
    for (std::int64_t at = 0; at < element.size; at += 8) {
      store_low_bytes(to + at, random_word(seed, position * words + at / 8),
                      std::min<std::int64_t>(8, element.size - at));
    }
  } else if (is_complex(type)) {
    const DType part = type == DType::c64 ? DType::f32 : DType::f64;
    for (std::uint64_t i = 0; i < 2; ++i) {
      store_float(to + i * size_of(part), draw_float(seed, 2 * position + i, values, part), part);
    }
  } else if (is_float(type)) {
    store_float(to, draw_float(seed, position, values, type), type);
  } else {
    const std::uint64_t word = random_word(seed, position);
    const bool is_false = type == DType::boolean && values == Values::random && word >> 63 == 0;
    store_low_bytes(to, is_false ? 0 : draw_integer(word, values, element.size), element.size);
  }
}

void draw_elements(std::byte* to, Element element, Values values, std::uint64_t seed,
                   std::int64_t position, const Offsets& stride, std::int64_t count) {
  // Random numbers and bits, which large cases have, get loops with no choices in them.
  const auto fill = [=](const auto& element_of) {
    for (std::int64_t i = 0; i < count; ++i) {
      const auto value = element_of(random_word(seed, position + i * stride.position));
      std::memcpy(to + i * stride.in, &value, sizeof value);
    }
  };
  const auto real = [](std::uint64_t word) { return 2 * unit_of(word) - 1; };
  const auto single = [=](std::uint64_t word) { return static_cast<float>(real(word)); };
  const DType type = element.dtype;
  const bool is_random = values == Values::random;
  if (is_random && type == DType::f16)
    return fill([=](auto word) { return Float16(single(word)); });
  if (is_random && type == DType::bf16)
    return fill([=](auto word) { return BFloat16(single(word)); });
  if (is_random && type == DType::f32) return fill(single);
  if (is_random && type == DType::f64) return fill(real);
  const bool is_low_bytes =
      values == Values::bits || (is_random && (is_signed(type) || is_unsigned(type)));
  switch (is_low_bytes ? element.size : 0) {
    case 1: return fill([](auto word) { return static_cast<std::uint8_t>(word); });
    case 2: return fill([](auto word) { return static_cast<std::uint16_t>(word); });
    case 4: return fill([](auto word) { return static_cast<std::uint32_t>(word); });
    case 8: return fill([](auto word) { return word; });
    default:
      for (std::int64_t i = 0; i < count; ++i)
        draw_element(to + i * stride.in, element, values, seed, position + i * stride.position);
  }
}

}  // namespace flipfold::conformance
