// How the library sees a user's reduction, whose types it cannot know. Only custom.hpp needs this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "flipfold/array.hpp"
#include "flipfold/options.hpp"
#include "flipfold/prepared.hpp"

namespace flipfold::detail {

struct ValueType {
  Element element;
  int alignment;

  template <class T>
  static constexpr ValueType of() {
    return {Element::of<T>(), alignof(T)};
  }
  std::int64_t size() const { return element.size; }
};

/// The map takes an `x`, and with two arrays also a `y`. With one, `y` is `x` again.
struct Signature {
  ValueType x;
  ValueType y;
  ValueType total;
  bool commutative;
  bool bytewise;  ///< The totals can be copied as bytes.
  /// A program that was compiled against release 0.1 has a zero here, and no `finished`.
  bool finishes = false;
  ValueType finished = total;

  /// What the destination holds.
  const ValueType& result() const { return finishes ? finished : total; }
};

/// A number of bytes in each of the two arrays.
struct Step {
  std::int64_t x;
  std::int64_t y;

  Step operator*(std::int64_t times) const { return {x * times, y * times}; }
  bool operator==(const Step&) const = default;
};

/// The terms of some outputs: `across` goes to the next output, and `down` to its next term.
struct Terms {
  const std::byte* x;
  const std::byte* y;
  std::int64_t outputs;
  std::int64_t count;  ///< At least 1.
  Step across;
  Step down;
  /// A loop that reads an `x` may prefetch the one this many bytes on. 0 for terms in the cache.
  std::int64_t ahead = 0;
};

/// Dense rows of up to this many terms are folded one by one, even if they must stay in order.
/// Longer ones are then folded side by side, so that a total seldom waits for itself.
inline constexpr std::int64_t most_ordered_row_terms = 256;

/// One thread's totals, in rows. The loops over terms are on the user's side, with the operator
/// inlined; the walk over dims, the threads and the shape of the tree are the library's.
class TotalStack {
 public:
  virtual ~TotalStack() = default;

  /// Pushes a row, with the fold of each output's terms, in order.
  virtual void push(const Terms& terms) = 0;
  virtual void push_init(std::int64_t width) = 0;
  /// Pushes every total of another stack of the same reduction.
  virtual void take(TotalStack& other) = 0;
  /// Folds the top `rows` rows into one, the lowest on the left.
  virtual void join(std::int64_t rows, std::int64_t width) = 0;
  /// Finishes `count` totals, and moves them from the `first`th of the stack, to places that are
  /// `stride` apart.
  virtual void store(std::int64_t first, std::int64_t count, std::byte* to,
                     std::int64_t stride) = 0;
  virtual void clear() = 0;
};

struct DeviceText;

/// Turns the body of a FLIPFOLD_REDUCTION into kernel text, which lives as long as the program.
FLIPFOLD_API const DeviceText& translate(std::string_view name, std::string_view body,
                                         const Signature& signature);

class CustomReduction {
 public:
  virtual ~CustomReduction() = default;

  virtual const Signature& signature() const = 0;
  /// The total that is `init`, or null.
  virtual const void* init() const = 0;
  virtual std::unique_ptr<TotalStack> make_stack() const = 0;
  /// Null for lambdas.
  virtual const DeviceText* device_text() const = 0;
};

/// Of `options`, only the dims, `keepdims`, the knobs and the queue count. The library reads no
/// other member, since a program that was compiled against release 0.1 has none after them.
struct CustomCall {
  std::shared_ptr<const CustomReduction> reduction;
  const RawView& x;
  const RawView& y;
  ReduceOptions options;
};

FLIPFOLD_API Shape result_shape(const CustomCall& call);
FLIPFOLD_API void reduce(const CustomCall& call, const RawView& destination);
FLIPFOLD_API RawArray reduced(const CustomCall& call);
FLIPFOLD_API PreparedCall prepare(const CustomCall& call, const RawView& destination);
FLIPFOLD_API std::string explain(const CustomCall& call, const RawView& destination);

}  // namespace flipfold::detail
