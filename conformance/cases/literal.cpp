#include "cases/literal.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstring>

#include "cases/words.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

template <class T>
T load(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
void store(std::byte* bytes, T value) {
  std::memcpy(bytes, &value, sizeof value);
}

DType part_of(DType complex) { return complex == DType::c64 ? DType::f32 : DType::f64; }

bool parse_bits(std::string_view digits, Bytes& bytes) {
  if (digits.empty() || digits.size() > 2 * bytes.size()) return false;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const char* const digit = &digits[digits.size() - 1 - i];
    unsigned value = 0;
    if (std::from_chars(digit, digit + 1, value, 16).ec != std::errc()) return false;
    bytes[i / 2] |= static_cast<std::byte>(value << (i % 2 * 4));
  }
  return true;
}

template <class T>
bool store_number(Bytes& bytes, T value, DType type) {
  if (is_complex(type)) {
    store_float(bytes.data(), static_cast<double>(std::real(value)), part_of(type));
    store_float(bytes.data() + bytes.size() / 2, static_cast<double>(std::imag(value)),
                part_of(type));
    return true;
  }
  if constexpr (std::is_arithmetic_v<T>) {
    if (is_float(type)) store_float(bytes.data(), static_cast<double>(value), type);
    if (is_float(type)) return true;
  }
  if constexpr (std::is_integral_v<T>) {
    const long double limit = std::ldexp(1.0L, 8 * size_of(type) - (is_signed(type) ? 1 : 0));
    if (type == DType::opaque || value >= limit || value < (is_signed(type) ? -limit : 0)) {
      return false;
    }
    std::memcpy(bytes.data(), &value, bytes.size());
    return true;
  }
  return false;
}

std::string format_bits(const std::byte* bytes, std::int64_t size) {
  std::string text = "0x";
  while (size > 0) text += fmt::format("{:02x}", static_cast<unsigned>(bytes[--size]));
  return text;
}

/// The fewest digits that round to the same 16 bits.
template <class Half>
std::string format_half(const std::byte* bytes) {
  const Half value = load<Half>(bytes);
  for (int digits = 1; digits < 6 && std::isfinite(static_cast<float>(value)); ++digits) {
    const double rounded = std::stod(fmt::format("{:.{}g}", static_cast<float>(value), digits));
    if (Half(static_cast<float>(rounded)).bits == value.bits) return fmt::format("{}", rounded);
  }
  return fmt::format("{}", static_cast<float>(value));
}

std::string format_float(const std::byte* bytes, DType type, bool exact) {
  std::string text;
  switch (type) {
    case DType::f16: text = format_half<Float16>(bytes); break;
    case DType::bf16: text = format_half<BFloat16>(bytes); break;
    case DType::f32: text = fmt::format("{}", load<float>(bytes)); break;
    default: text = fmt::format("{}", load<double>(bytes)); break;
  }
  if (!text.ends_with("nan")) return text;
  return exact ? format_bits(bytes, size_of(type)) : "nan";
}

}  // namespace

void store_float(std::byte* bytes, double value, DType type) {
  switch (type) {
    case DType::f16: return store(bytes, Float16(static_cast<float>(value)));
    case DType::bf16: return store(bytes, BFloat16(static_cast<float>(value)));
    case DType::f32: return store(bytes, static_cast<float>(value));
    default: return store(bytes, value);
  }
}

Bytes parse_literal(std::string_view what, std::string_view text, Element element) {
  Bytes bytes(static_cast<std::size_t>(element.size));
  const bool fits =
      text.starts_with("0x")
          ? parse_bits(text.substr(2), bytes)
          : std::visit([&](auto value) { return store_number(bytes, value, element.dtype); },
                       parse_scalar(what, text).value());
  if (!fits) {
    detail::refuse(what, " has ", quote(text), ", which is not a ", to_string(element), " value");
  }
  return bytes;
}

std::string format_literal(const std::byte* bytes, Element element, bool exact) {
  const DType type = element.dtype;
  if (type == DType::opaque) return format_bits(bytes, element.size);
  if (is_float(type)) return format_float(bytes, type, exact);
  if (is_complex(type)) {
    const std::string real = format_float(bytes, part_of(type), false);
    const std::string imaginary = format_float(bytes + element.size / 2, part_of(type), false);
    if (exact && (real == "nan" || imaginary == "nan")) return format_bits(bytes, element.size);
    return real + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, static_cast<std::size_t>(element.size));
  const std::int64_t spare = 64 - 8 * element.size;
  return is_signed(type) ? std::to_string(static_cast<std::int64_t>(bits << spare) >> spare)
                         : std::to_string(bits);
}

}  // namespace flipfold::conformance
