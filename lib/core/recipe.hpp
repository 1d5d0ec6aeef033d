// The arithmetic of a reduction, apart from its layout. Fourteen operators over fifteen types come
// down to a few recipes, so that few kernels exist.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "core/ordered_key.hpp"
#include "flipfold/options.hpp"

namespace flipfold::detail {

/// Each element is converted from `input` to `work`, mapped, and combined with the others and with
/// `init`. The total is divided if this is a mean, and converted to `output`.
///
/// Integer arithmetic wraps. `nonzero` tests the element before it is converted. No type here is
/// complex, and only `output` can be `bool`.
struct Recipe {
  DType input;
  Map map;
  DType work;
  Combine combine;
  DType output;
  bool divide = false;
  bool exact = false;  ///< The terms are added with no rounding: see core/exact.hpp.
  bool has_init = false;
  /// The bits of a `work` value, for even and for odd outputs: the two parts of a complex number.
  std::array<std::uint64_t, 2> init{};

  /// Whether the result is a position and not a value.
  bool indexed() const { return combine == Combine::argmin || combine == Combine::argmax; }
  /// Whether `combine` compares values.
  bool ordered() const { return combine >= Combine::min && combine <= Combine::argmax; }
};

/// Checks that `op` takes this input and map, and can give the `requested` type if there is one.
/// `argument` names the request in a message.
DType checked_result_type(Op op, Element input, Map map, std::optional<DType> requested,
                          std::string_view argument);

/// Checks `init`, and that there is something to reduce. `terms` is the elements per output.
Recipe make_recipe(Op op, DType input, DType result, const ReduceOptions& options,
                   std::int64_t terms);

/// How an ordered recipe makes keys of its elements.
struct Keying {
  DType type;   ///< The type whose bits are keyed.
  bool direct;  ///< Those are the input's own bits, and `code.mask` stands in for the map.
  KeyCode code;
};

/// `least` picks the side: min and argmin, or the first half of minmax.
Keying keying(const Recipe& recipe, bool least);

using flipfold::name;
using flipfold::to_string;
std::string_view name(Combine combine);
std::string to_string(const Recipe& recipe);

}  // namespace flipfold::detail
