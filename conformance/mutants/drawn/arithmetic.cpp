#include "arithmetic.hpp"

#include <cmath>
#include <cstdlib>

namespace flipfold::drawn {
namespace {

constexpr Word top_bit = Word{1} << 63;

template <class Change>
void change_each(Word* words, std::int64_t count, Change change) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) words[i] = change(words[i]);
}

bool tests_truth(Op op) { return op == Op::any || op == Op::all || op == Op::count; }

Map map_named(const std::string& name) {
  if (name == "abs") return Map::abs;
  if (name == "square") return Map::square;
  return name == "nonzero" ? Map::nonzero : Map::identity;
}

Combine combine_for(Op op, bool real) {
  switch (op) {
    case Op::sum:
    case Op::mean:
    case Op::count: return real ? Combine::add_reals : Combine::add;
    case Op::prod: return real ? Combine::multiply_reals : Combine::multiply;
    case Op::all:
    case Op::bit_and: return Combine::bit_and;
    case Op::any:
    case Op::bit_or: return Combine::bit_or;
    case Op::bit_xor: return Combine::bit_xor;
    case Op::argmin:
    case Op::argmax: return Combine::first_greatest;
    default: return Combine::greatest;
  }
}

}  // namespace

Arithmetic::Arithmetic(Op operation, const Type& element, const std::string& map_name)
    : op(operation),
      type(element),
      map(map_named(map_name)),
      real(op == Op::mean || (type.kind == Kind::real && !tests_truth(op))),
      least(op == Op::min || op == Op::argmin),
      combine(combine_for(op, real)),
      key_flips_((least ? ~Word{0} : 0) ^ (type.name == "u64" ? top_bit : 0)) {}

Word Arithmetic::identity() const {
  switch (combine) {
    case Combine::multiply: return 1;
    case Combine::add_reals: return as_word(-0.0);
    case Combine::multiply_reals: return as_word(1);
    case Combine::bit_and: return op == Op::all || type.kind == Kind::boolean ? 1 : ~Word{0};
    default: return compares() ? top_bit : 0;
  }
}

Word Arithmetic::worst() const {
  if (real) return as_word(least ? HUGE_VAL : -HUGE_VAL);
  const Word top = type.kind == Kind::signed_integer ? Word{1} << (type.bits() - 1) : 0;
  return stored_as(type, least ? ~top : top);
}

Word Arithmetic::in_input_type(Word value) const {
  if (!real || type.kind == Kind::real) return stored_as(type, value);
  const auto whole = static_cast<std::int64_t>(std::fmod(as_real(value), 0x1p62));
  return as_word(integer_as_real(stored_as(type, whole), type));
}

Word Arithmetic::parse_init(const std::string& text) const {
  if (real) {
    const double value = std::strtod(text.c_str(), nullptr);
    return as_word(type.bytes == 8 ? value : static_cast<float>(value));
  }
  if (text.find_first_not_of("-0123456789") == std::string::npos) return std::stoull(text);
  const double value = std::stod(text);
  return value < 0 ? static_cast<Word>(static_cast<std::int64_t>(value)) : static_cast<Word>(value);
}

void Arithmetic::convert(Word* words, std::int64_t count) const {
  if (tests_truth(op) && type.kind != Kind::boolean) {
    const Word tested = type.kind == Kind::real ? ~top_bit : ~Word{0};
    change_each(words, count, [=](Word x) { return static_cast<Word>((x & tested) != 0); });
  } else if (op == Op::mean && type.name == "u64") {
    change_each(words, count, [](Word x) {
      // In halves, since the usual conversion branches on the top bit.
      return as_word(static_cast<double>(as_signed(x >> 32)) * 0x1p32 +
                     static_cast<double>(as_signed(zero_extended(x, 32))));
    });
  } else if (op == Op::mean && type.kind != Kind::real) {
    change_each(words, count, [](Word x) { return as_word(static_cast<double>(as_signed(x))); });
  }
}

void Arithmetic::apply_map(Word* words, std::int64_t count) const {
  if (map == Map::identity) return;
  const bool has_sign = type.kind == Kind::signed_integer;
  if (map == Map::nonzero) {
    const Word tested = real ? ~top_bit : ~Word{0};
    const Word one = real ? as_word(1) : 1;
    change_each(words, count, [=](Word x) { return static_cast<Word>((x & tested) != 0) * one; });
  } else if (real && map == Map::abs) {
    change_each(words, count, [](Word x) { return x & ~top_bit; });
  } else if (real && type.kind == Kind::real && type.bytes < 8) {
    change_each(words, count,
                [](Word x) { return as_word(static_cast<float>(as_real(x) * as_real(x))); });
  } else if (real) {
    change_each(words, count, [](Word x) { return as_word(as_real(x) * as_real(x)); });
  } else if (map == Map::square) {
    change_each(words, count, [](Word x) { return x * x; });
  } else if (has_sign) {
    change_each(words, count, [](Word x) { return (x ^ -(x >> 63)) + (x >> 63); });
  }
  if (real || !compares()) return;
  const int bits = type.bits();
  change_each(words, count,
              [=](Word x) { return has_sign ? sign_extended(x, bits) : zero_extended(x, bits); });
}

void Arithmetic::to_keys(Word* words, std::int64_t count) const {
  if (!compares()) return;
  const Word flips = key_flips_;
  if (real) {
    change_each(words, count,
                [=](Word x) { return std::isnan(as_real(x)) ? ~top_bit : ordered(x) ^ flips; });
  } else if (flips != 0) {
    change_each(words, count, [=](Word x) { return x ^ flips; });
  }
}

}  // namespace flipfold::drawn
