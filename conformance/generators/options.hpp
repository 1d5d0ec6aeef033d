// What can be added to a plain call: its options, other layouts and knobs.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "generators/layouts.hpp"
#include "generators/rng.hpp"
#include "targets/support.hpp"

namespace flipfold::conformance {

/// A call, with how its views were cut from dense arrays.
struct Draft {
  explicit Draft(Case plain) : call(std::move(plain)) {}

  Case call;
  std::optional<StridePattern> in;
  std::optional<StridePattern> out;
};

/// The names of those options that a case can ask for.
enum class Feature : std::uint8_t {
  other,
  negative_dims,
  keepdims,
  square,
  counted_init,  ///< Of an operator in which every term counts.
  losing_init,   ///< Of the others: one that loses to a needle,
  winning_init,  ///< or one that is the answer,
  needed_init,   ///< or one without which a call with no terms is invalid.
  long_range,
  least_knobs,
  odd_block,
  offset,
  out_offset,
  permuted,
  padded,
  stepped,
  backwards,
  out_stepped,
  out_backwards,
  unit_dim,
  correction,
  whole_correction,
};

struct Option {
  std::string_view clause;
  /// Of the calls that get many options, the share with this one: of those that stay dense, and of
  /// the others.
  double dense_share;
  double strided_share;
  /// Returns whether it applies to such a call.
  bool (*add)(Draft&, const Support&, Rng&);
  Feature name = Feature::other;
};

/// In the order in which they are to be added.
std::span<const Option> all_options();

/// Adds it, if the call is then valid and declared.
bool add_option(Draft& draft, const Option& option, const Support& support, Rng rng);

/// Spreads a few elements over about `span` elements of memory, if the line allows gaps.
bool spread_out(Draft& draft, std::int64_t span, const Support& support, Rng& rng);

/// The call with each pair of `block_size` and `items_per_thread` that is worth trying: first both
/// least, then both greatest, and then the rest. None if the line has neither knob.
std::vector<Case> with_knob_pairs(const Case& c, const Support& support, Rng rng);

}  // namespace flipfold::conformance
