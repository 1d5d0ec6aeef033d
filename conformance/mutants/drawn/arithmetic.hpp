// How one operator turns elements into terms, combines them, and turns a total into a result.
//
// Floats are added and multiplied as doubles. Every comparison seeks the greatest of some signed
// keys, which are in the order that the operator wants, with NaN on top.
#pragma once

#include <string>

#include "draw.hpp"

namespace flipfold::drawn {

enum class Map : std::uint8_t { identity, abs, square, nonzero };

enum class Combine : std::uint8_t {
  add,
  multiply,
  add_reals,
  multiply_reals,
  bit_and,
  bit_or,
  bit_xor,
  greatest,
  first_greatest
};

struct Total {
  Word value;
  std::int64_t position;  ///< Of the winner, or of the first term if nothing keeps track.
};

class Arithmetic {
 public:
  /// `minmax` is a `min` and a `max`.
  Arithmetic(Op operation, const Type& element, const std::string& map_name);

  bool compares() const { return combine >= Combine::greatest; }
  Word identity() const;
  /// The value of the type that wins no comparison.
  Word worst() const;
  /// What is left of a converted value once it has been held in the input's type.
  Word in_input_type(Word value) const;
  Word parse_init(const std::string& text) const;

  /// These take elements to terms, in this order.
  void convert(Word* words, std::int64_t count) const;
  void apply_map(Word* words, std::int64_t count) const;
  void to_keys(Word* words, std::int64_t count) const;

  /// A total as a value of the accumulator type.
  Word value_of(Word total) const {
    if (!compares()) return total;
    return real ? ordered(total ^ key_flips_) : total ^ key_flips_;
  }

  Op op;
  Type type;
  Map map;
  bool real;  ///< Whether converted elements are doubles.
  bool least;
  Combine combine;

 private:
  /// A double's bits, as a signed integer that sorts as the double does. It is its own inverse.
  static Word ordered(Word bits) { return bits ^ static_cast<Word>(as_signed(bits) >> 63) >> 1; }

  Word key_flips_;
};

/// Calls `visit` with a function that combines a term, or a later total, into a total.
template <class Visit>
void with_combiner(Combine combine, const Visit& visit) {
  const auto by = [&](auto f) { visit([=](Total& a, Total b) { a.value = f(a.value, b.value); }); };
  switch (combine) {
    case Combine::add: return by([](Word a, Word b) { return a + b; });
    case Combine::multiply: return by([](Word a, Word b) { return a * b; });
    case Combine::add_reals:
      return by([](Word a, Word b) { return as_word(as_real(a) + as_real(b)); });
    case Combine::multiply_reals:
      return by([](Word a, Word b) { return as_word(as_real(a) * as_real(b)); });
    case Combine::bit_and: return by([](Word a, Word b) { return a & b; });
    case Combine::bit_or: return by([](Word a, Word b) { return a | b; });
    case Combine::bit_xor: return by([](Word a, Word b) { return a ^ b; });
    case Combine::greatest:
      return by([](Word a, Word b) { return as_signed(b) > as_signed(a) ? b : a; });
    case Combine::first_greatest:
      return visit([](Total& a, Total b) {
        // Without a branch, which short rows of random data would defeat.
        const std::int64_t wins = -std::int64_t{as_signed(b.value) > as_signed(a.value)};
        a.position ^= (a.position ^ b.position) & wins;
        a.value = as_signed(b.value) > as_signed(a.value) ? b.value : a.value;
      });
  }
}

}  // namespace flipfold::drawn
