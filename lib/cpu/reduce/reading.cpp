#include "cpu/reduce/reading.hpp"

#include <bit>

namespace flipfold::detail::cpu {
namespace {

/// A state of several words is loaded and stored once for this many rows, and has narrower tiles.
constexpr std::int64_t rows_per_state = 16;
constexpr std::int64_t state_tile_width = 2048;

bool skips_nan_by_key(const Recipe& recipe, const KeyEncoding& keyed) {
  if (!recipe.selection.skips_nan || recipe.selection.masked || !keyed.direct ||
      !is_float(keyed.type))
    return false;
  const std::uint64_t init_magnitude = recipe.init[0] & (sign_bit(keyed.type) - 1);
  return init_magnitude <= infinity_bits(keyed.type);  // An init of NaN must still win.
}

Reading reading_of_keys(const Recipe& recipe) {
  const KeyEncoding keyed = key_encoding(recipe, false);
  Reading reading =
      skips_nan_by_key(recipe, keyed) ? Reading() : reading_of_terms(recipe, !keyed.direct);
  reading.fold = key_kernels(keyed.type).largest;
  return reading;
}

/// What an operator that counts its terms is told of them.
Extra extra_of(const Recipe& recipe) {
  const Selection& selection = recipe.selection;
  switch (recipe.combine) {
    case Combine::moments: return selection.may_be_empty() ? Extra::gaps : Extra::none;
    case Combine::power_sums: return selection.may_be_empty() ? Extra::mask : Extra::none;
    case Combine::weighted_add:
      if (selection.weighted) return Extra::weights;
      return selection.masked || recipe.map != Map::identity ? Extra::mask : Extra::gaps;
    default: return Extra::none;
  }
}

bool is_staged(const Selection& selection, Extra extra) {
  switch (extra) {
    case Extra::gaps: return selection.masked || !selection.skips_nan;
    case Extra::mask: return selection.skips_nan;
    default: return selection.filters();
  }
}

std::uint64_t lowest_element(const Recipe& recipe, DType type) {
  const bool least = facts(recipe.combine).finds_minimum;
  const KeyEncoding keyed = host_key_encoding(recipe, least);
  if (keyed.code.nans_lose()) return keyed.code.quiet_nan;
  if (recipe.output == DType::boolean) return least ? 1 : 0;
  if (!is_float(type)) return sign_bit(type) ^ keyed.code.flip;
  if (least) return infinity_bits(type);
  return keyed.direct && recipe.map == Map::abs ? 0 : infinity_bits(type) | sign_bit(type);
}

}  // namespace

Reading reading_of_terms(const Recipe& recipe, bool converts) {
  const Selection& selection = recipe.selection;
  const bool result_can_show_it =
      recipe.exact || recipe.needs_position() || (recipe.compares() && is_float(recipe.output));
  return {.converts = converts,
          .stages = selection.filters() || (selection.segmented && converts),
          .watches_selection = selection.filters() && result_can_show_it};
}

Reading reading_of_fold(const Recipe& recipe) {
  Reading reading;
  if (recipe.compares()) {
    reading = reading_of_keys(recipe);
  } else {
    const Extra extra = extra_of(recipe);
    const Fold* const fold =
        find_fold(recipe.combine, recipe.map, recipe.input, recipe.work, extra);
    reading = reading_of_terms(recipe, fold == nullptr);
    reading.extra = extra;
    reading.fold = fold != nullptr
                       ? fold
                       : find_fold(recipe.combine, Map::identity, recipe.work, recipe.work, extra);
    if (extra != Extra::none) reading.stages = is_staged(recipe.selection, extra);
    if (facts(recipe.combine).words > 1) {
      reading.width = state_tile_width;
      reading.least_rows = rows_per_state;
    }
  }
  if (!reading.converts && !reading.stages) {
    reading.longest_in_strips = reading.fold->longest_in_strips;
    reading.longest_row = reading.fold->longest_row;
  }
  return reading;
}

KeyEncoding host_key_encoding(const Recipe& recipe, bool least) {
  KeyEncoding keyed = key_encoding(recipe, least);
  if (skips_nan_by_key(recipe, keyed)) keyed.code = with_nans_losing(keyed.code, keyed.type);
  return keyed;
}

std::uint64_t stand_in(const Recipe& recipe, const Reading& reading, DType type) {
  if (recipe.compares()) return lowest_element(recipe, type);
  if (reading.extra == Extra::gaps) return sign_bit(type) - 1;
  switch (recipe.combine) {
    case Combine::bit_and: return ~std::uint64_t{0};
    case Combine::logsumexp: return infinity_bits(type) | sign_bit(type);
    case Combine::multiply:
      return type == DType::f32   ? std::bit_cast<std::uint32_t>(1.0F)
             : type == DType::f64 ? std::bit_cast<std::uint64_t>(1.0)
                                  : 1;
    default: return is_float(type) ? sign_bit(type) : 0;
  }
}

}  // namespace flipfold::detail::cpu
