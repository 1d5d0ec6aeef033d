#include "draw.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace flipfold::drawn {
namespace {

using enum Fault;

std::string_view pick_name(Random& random, std::string_view list) {
  std::vector<std::string_view> names;
  for (std::size_t start = 0; start < list.size(); start += names.back().size() + 1) {
    names.push_back(list.substr(start, list.find(' ', start) - start));
  }
  return random.pick(names);
}

template <class Enum, class Names>
Enum pick_enum(Random& random, std::string_view list, const Names& names) {
  return static_cast<Enum>(std::ranges::find(names, pick_name(random, list)) - names.begin());
}

/// The class comes first, so that one with many faults is no likelier than the others.
const Recipe* pick_recipe(Random& random, Classes table) {
  std::vector<std::vector<const Recipe*>> classes;
  for (const Recipe& recipe : recipes(table)) {
    if (classes.empty() || classes.back()[0]->fault_class != recipe.fault_class) {
      classes.emplace_back();
    }
    classes.back().push_back(&recipe);
  }
  return random.pick(random.pick(classes));
}

bool is_offered(const Draw& draw) {
  if (draw.op == Op::reverse || draw.recipe->types == "bytes") return true;
  if (draw.type.kind == Kind::real) return draw.op < Op::bit_and || is_statistic(draw.op);
  if (draw.option == "skip_nan" || (draw.op == Op::minmax && draw.may_select_nothing()))
    return false;
  return draw.type.kind < Kind::real;
}

/// Half are powers of two, a quarter are round in decimal or binary, and a quarter are arbitrary.
void draw_threshold_and_tile(Random& random, Draw& draw) {
  const std::int64_t power = std::int64_t{1} << random.between(1, 24);
  const double size = std::exp2(1 + 23 * static_cast<double>(random.next() >> 11) * 0x1p-53);
  const auto rounded = [&](double unit) { return std::llround(std::round(size / unit) * unit); };
  // These come of a field's width, which leaves no choice.
  const bool width = draw.is(narrow_offset, narrow_count, position_wraps, position_rounded);
  const std::int64_t kind = width ? 0 : random.between(0, 7);
  draw.threshold = kind < 4    ? power
                   : kind == 4 ? rounded(std::pow(10, std::floor(std::log10(size))))
                   : kind == 5 ? rounded(std::exp2(std::floor(std::log2(size)) - 2))
                               : rounded(1);
  draw.threshold = std::clamp<std::int64_t>(draw.threshold, 2, 1 << 24);

  // An arbitrary number is a tuned point at which to change kernels, and nobody's tile.
  const std::uint64_t usual = std::uint64_t{1} << random.between(2, 12);
  draw.tile = kind < 6 && random.one_in(2)
                  ? draw.threshold
                  : as_signed(std::min(usual, std::bit_floor<Word>(draw.threshold)));
}

Site pick_site(Random& random, const Draw& draw) {
  if (draw.is(map_skipped)) return Site::remainder;
  if (draw.is(low_bits)) return random.one_in(3) ? Site::remainder : Site::everywhere;
  const bool combines = draw.is(bare_comparison, nan_skipped, zeros_equal, later_tie,
                                compared_as_double, added_as_double, compared_as_signed);
  return combines ? static_cast<Site>(random.between(0, 2)) : Site::everywhere;
}

void draw_lanes(Random& random, Draw& draw) {
  draw.lanes = std::int64_t{1} << random.between(2, 5);
  draw.lane = random.between(0, draw.lanes - 1);
  if (!draw.is(lane_wraps, lane_saturates)) return;
  const bool counts = draw.op == Op::count || draw.type.kind == Kind::boolean;
  draw.lane_bits = counts ? (random.one_in(2) ? 8 : 16) : 2 * draw.type.bits();
  if (!counts && draw.lane_bits == 16 && random.one_in(4)) {
    // One `int` for a sum of bytes. Several would take too long an array to overflow.
    draw.lane_bits = 32;
    draw.lanes = 1;
  }
}

}  // namespace

Draw draw_from(std::uint64_t seed, Classes classes) {
  Random random(Random(seed).next());
  Draw draw;
  draw.classes = classes;
  draw.recipe = pick_recipe(random, classes);
  draw.fault = draw.recipe->fault;
  draw.op = pick_enum<Op>(random, draw.recipe->ops, op_names);
  if (!draw.recipe->options.empty()) draw.option = pick_name(random, draw.recipe->options);
  do {
    draw.type = type_named(pick_name(random, draw.recipe->types));
  } while (!is_offered(draw));
  draw.path = pick_enum<Path>(random, draw.recipe->paths, path_names);
  draw_threshold_and_tile(random, draw);
  draw.site = pick_site(random, draw);
  draw_lanes(random, draw);
  draw.blocks = std::int64_t{1} << random.between(2, 10);
  draw.declaration_seed = random.next();
  return draw;
}

}  // namespace flipfold::drawn
