#include "oracle/terms.hpp"

#include <vector>

namespace flipfold::conformance {
namespace {

template <class T>
T load(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// Every f16, by its bits.
const std::vector<float>& halves() {
  static const std::vector<float> table = [] {
    std::vector<float> values(1 << 16);
    for (std::size_t bits = 0; bits < values.size(); ++bits)
      values[bits] = static_cast<float>(std::bit_cast<Float16>(static_cast<std::uint16_t>(bits)));
    return values;
  }();
  return table;
}

/// Sets each of `terms` to `convert` of its element.
template <class Term>
void load_run(DType type, const TermRun& run, Term* terms, const auto& convert) {
  const auto each = [&, first = run.first, stride = run.stride, count = run.count]<class T>(
                        T /*type*/, const auto& widen) {
    if (stride == sizeof(T)) {
      for (std::int64_t i = 0; i < count; ++i)
        terms[i] = convert(widen(load<T>(first + i * sizeof(T))));
    } else {
      for (std::int64_t i = 0; i < count; ++i)
        terms[i] = convert(widen(load<T>(first + i * stride)));
    }
  };
  const auto as_it_is = [](auto x) { return x; };
  switch (type) {
    case DType::boolean: return each(std::uint8_t{}, [](int x) { return x != 0 ? 1 : 0; });
    case DType::i8: return each(std::int8_t{}, [](int x) { return x; });
    case DType::i16: return each(std::int16_t{}, as_it_is);
    case DType::i32: return each(std::int32_t{}, as_it_is);
    case DType::i64: return each(std::int64_t{}, as_it_is);
    case DType::u8: return each(std::uint8_t{}, as_it_is);
    case DType::u16: return each(std::uint16_t{}, as_it_is);
    case DType::u32: return each(std::uint32_t{}, as_it_is);
    case DType::u64: return each(std::uint64_t{}, as_it_is);
    case DType::f16:
      return each(std::uint16_t{}, [table = halves().data()](std::uint16_t x) { return table[x]; });
    case DType::bf16:
      return each(std::uint16_t{}, [](std::uint32_t x) { return std::bit_cast<float>(x << 16); });
    case DType::f32: return each(float{}, as_it_is);
    default: return each(double{}, as_it_is);
  }
}

template <class Term>
void apply(const TermRun& run, Term* terms, const auto& map) {
  std::transform(terms, terms + run.count, terms, map);
}

}  // namespace

void load_terms(const Rules& rules, const TermRun& run, double* terms) {
  const bool narrow = rules.accumulator == DType::f32;
  if (narrow) {
    load_run(rules.input, run, terms, [](auto x) -> double { return static_cast<float>(x); });
  } else {
    load_run(rules.input, run, terms, [](auto x) { return static_cast<double>(x); });
  }
  if (rules.map == Map::abs) apply(run, terms, [](double x) { return std::abs(x); });
  if (rules.map == Map::nonzero) apply(run, terms, [](double x) { return x != 0 ? 1 : 0; });
  if (rules.map == Map::square)
    apply(run, terms, [narrow](double x) { return narrow ? static_cast<float>(x * x) : x * x; });
}

void load_terms(const Rules& rules, const TermRun& run, std::int64_t* terms) {
  if (rules.map == Map::nonzero)
    return load_run(rules.input, run, terms, [](auto x) { return x != 0 ? 1 : 0; });
  load_run(rules.input, run, terms, [](auto x) { return static_cast<std::int64_t>(x); });
  if (rules.map == Map::identity) return;
  const int spare = 64 - 8 * size_of(rules.accumulator);
  const bool has_sign = is_signed(rules.accumulator);
  apply(run, terms, [=, squares = rules.map == Map::square](std::int64_t x) {
    const auto bits = static_cast<std::uint64_t>(x);
    const std::uint64_t high = (squares             ? bits * bits
                                : has_sign && x < 0 ? 0 - bits
                                                    : bits)
                               << spare;
    return has_sign ? static_cast<std::int64_t>(high) >> spare
                    : static_cast<std::int64_t>(high >> spare);
  });
}

double load_float(const std::byte* bytes, DType type) {
  switch (type) {
    case DType::f16: return halves()[load<std::uint16_t>(bytes)];
    case DType::bf16: return static_cast<float>(load<BFloat16>(bytes));
    case DType::f32: return load<float>(bytes);
    default: return load<double>(bytes);
  }
}

}  // namespace flipfold::conformance
