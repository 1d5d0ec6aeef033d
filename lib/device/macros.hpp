// The macros that specialise a kernel's text. The head of each file in kernels/ says what its
// macros mean. A flag that `#if` reads is always defined, so that `-Wundef` can find a misspelt
// one.
#pragma once

#include <string>
#include <string_view>

#include "core/text.hpp"
#include "device/variant.hpp"

namespace flipfold::detail::device {

class Macros {
 public:
  template <class... Parts>
  void define(std::string_view name, const Parts&... value) {
    text_ += concat("#define ", name, " ", value..., "\n");
  }
  void define_bits(std::string_view name, std::uint64_t bits) {
    define(name, "((u64)0x", std::hex, bits, "u)");
  }
  void define_order(std::string_view name, AxisOrder order) {
    define(name, "0x", std::hex, order.digits, "u");
    define(concat(name, "_RANK"), order.rank);
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

inline std::string_view unsigned_name(int size) { return name(integer_type(size, false)); }

// Each of these defines a kernel's macros, and returns its text. It is in the file that chooses the
// kernel's launches, next to the description of its arguments.
std::string describe(Macros& out, const MoveVariant& move);
std::string describe(Macros& out, const TransposeVariant& transpose);
std::string describe(Macros& out, const TileMoveVariant& move);
std::string describe(Macros& out, const ReduceVariant& reduce);
std::string describe(Macros& out, const TileReduceVariant& reduce);
std::string describe(Macros& out, const SegmentsVariant& segments);
std::string describe(Macros& out, const InvariantVariant& invariant);
std::string describe(Macros& out, const ExactFallbackVariant& fallback);
std::string describe(Macros& out, const CustomVariant& custom);

// The same for the parts that several kernels share.
std::string describe(Macros& out, const TileShape& tile);
/// A built-in operator, a thread's lanes of it, and its results.
std::string describe(Macros& out, const ReducePass& pass, const Pack& pack);
/// Which arrays a pass of it has.
std::string_view describe_arrays(Macros& out, const Operator& op, bool merging);
/// The types of an exact sum, and its rounding.
std::string describe_rounding(Macros& out, const Operator& op);

}  // namespace flipfold::detail::device
