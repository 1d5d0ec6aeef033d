// A recipe is the arithmetic of a reduction, apart from its layout. Many operators and types share
// a recipe, so that few kernels exist: `mean` and `count` are sums, `any` and `all` are a maximum
// and a minimum, and signed arithmetic is unsigned.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "core/ordered_key.hpp"
#include "flipfold/options.hpp"

namespace flipfold::detail {

/// The options that leave terms out, weigh them or group them.
struct Selection {
  bool masked = false;
  bool skips_nan = false;  ///< Only ever for floats.
  bool weighted = false;
  bool segmented = false;

  /// Whether each term is tested.
  bool filters() const { return masked || skips_nan; }
  /// Whether the data can leave an output with no terms.
  bool may_be_empty() const { return filters() || segmented; }
  bool any() const { return may_be_empty() || weighted; }

  auto operator<=>(const Selection&) const = default;
};

/// Each selected element is converted from `input` to `work`, mapped, and combined with the others
/// and with `init`. The total is finished, and converted to `output`.
///
/// Integer arithmetic wraps. `nonzero` tests the element before it is converted. No type here is
/// complex, and only `output` can be `bool`.
struct Recipe {
  DType input;
  Map map;
  DType work;
  Combine combine;
  DType output;
  Finish finish = Finish::none;
  bool exact = false;  ///< The terms are added with no rounding: see core/exact.hpp.
  Selection selection = {};
  /// A search whose `output` is the term that it finds. The position goes to another array.
  bool with_indices = false;
  /// The weights are `bool`, so any that is not 0 is 1.
  bool boolean_weights = false;
  bool has_init = false;
  /// The bits of a `work` value, for even and for odd outputs: the two parts of a complex number.
  std::array<std::uint64_t, 2> init{};
  double correction = 0;
  /// The tree depends only on the number of terms. Only ever set for arithmetic that rounds.
  bool batch_invariant = false;
  /// An exact sum that is for a PartialSum, and so is not finished.
  bool unrounded = false;

  bool divides() const { return finish == Finish::divide; }
  bool needs_position() const { return facts(combine).needs_position; }
  bool compares() const { return facts(combine).method == Method::comparison; }
  /// One term can settle the result, as a true one does for `any`.
  bool short_circuits() const {
    return compares() && results() == 1 && output == DType::boolean && !with_indices;
  }
  int results() const { return results_of(facts(combine), finish); }
};

/// Checks that `op` takes this input and map, and can give the `requested` type if there is one.
/// `argument` names the request in a message.
DType checked_result_type(Op op, Element input, Map map, std::optional<DType> requested,
                          std::string_view argument);

/// Checks that the options suit the operator and each other, and that there is something to
/// reduce. `terms` is the elements per output.
Recipe make_recipe(Op op, DType input, DType result, const ReduceOptions& options,
                   std::int64_t terms);

/// How a recipe that compares makes keys of its elements.
struct KeyEncoding {
  DType type;   ///< The type whose bits are keyed.
  bool direct;  ///< Those are the input's own bits, and `code.mask` stands in for the map.
  KeyCode code;
};

/// `least` picks the side: min and argmin, or the first half of minmax.
KeyEncoding key_encoding(const Recipe& recipe, bool least);

using flipfold::name;
using flipfold::to_string;
constexpr std::string_view name(Combine combine) { return facts(combine).name; }
std::string to_string(const Recipe& recipe);

}  // namespace flipfold::detail
