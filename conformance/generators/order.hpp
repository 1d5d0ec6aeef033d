// From a description of a case, in a few words, to the case.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "generators/call_templates.hpp"
#include "generators/rng.hpp"

namespace flipfold::conformance {

/// A case, and the clause that it is evidence for.
struct ClauseCase {
  std::string_view clause;
  Case call;
  bool is_example = false;
  bool follows_the_last = false;  ///< It is for the same worker, straight after.
};

/// What is added to a plain call.
enum class Extras : std::uint8_t {
  none,
  one_option,
  many_dense,   ///< Many options, which leave the views dense.
  many_strided  ///< Many options, and other layouts.
};

/// What one case is to be.
struct Order {
  std::int64_t size;
  std::int64_t turn;       ///< Deals its long extents and its data.
  std::int64_t call_turn;  ///< Deals all that might need a compile.
  Proportions proportions;
  Extras extras = Extras::none;
  Length length = Length::any_length;
  bool is_large = false;
  const CallTemplate* call_template = nullptr;  ///< What it has in place of drawn dims and options.
  /// In place of drawn data: how many cases have had the data that shows the most, before this one.
  std::optional<std::size_t> surest_data = {};
};

/// Nothing if the target declares no such case. `calls` is for all that might need a compile.
std::optional<ClauseCase> make_case(const Kernel& kernel, const Order& order, const Rng& calls,
                                    const Rng& rng);

/// Whether the case took its turn at the surest data. One with a map or with few terms does not,
/// and takes the first kind.
bool takes_the_next_data(const Case& c, const Order& order);

/// A valid call with each kind of data that bears on it, `rounds` times over.
std::vector<ClauseCase> with_each_kind_of_data(const Case& c, int rounds, const Rng& rng);

}  // namespace flipfold::conformance
