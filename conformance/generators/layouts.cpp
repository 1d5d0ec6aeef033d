#include "generators/layouts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "generators/draw.hpp"

namespace flipfold::conformance {
namespace {

std::int64_t draw_short_extent() {
  switch (draw_between(0, 9)) {
    case 0: return 1;
    case 7:
    case 8: return draw_between(6, 18);
    case 9: return draw_from<std::int64_t>({32, 64}) + draw_between(-1, 1);
    default: return draw_between(2, 5);
  }
}

std::int64_t draw_long_extent(std::int64_t most, std::int64_t tile) {
  // Each order of magnitude is as likely as the next, except for the top one, which has a third.
  const double share = static_cast<double>(std::min<std::int64_t>(draw_between(0, 150), 100)) / 100;
  const double least = std::min(8.0, static_cast<double>(most));
  const auto ceiling =
      static_cast<std::int64_t>(least * std::pow(static_cast<double>(most) / least, share));
  const std::int64_t plain = draw_between((ceiling + 1) / 2, ceiling);
  const std::int64_t base = draw_chance(50) ? tile : 1;
  const std::int64_t unit = base << draw_between(0, 12);
  const std::int64_t beside = draw_from<std::int64_t>({0, 1, -1});
  if (!draw_chance(60)) return plain;
  std::int64_t edge = unit;
  while (edge > plain && edge % 2 == 0) edge /= 2;
  return edge > plain ? plain : std::max<std::int64_t>(1, plain / edge * edge + beside);
}

}  // namespace

ShapePattern draw_shape_pattern(const Focus& focus) {
  // The lower of two draws, since most arrays have few dims; but rank 0 has little to find.
  std::int64_t rank = std::min(draw_between(focus.min_rank, focus.max_rank),
                               draw_between(focus.min_rank, focus.max_rank));
  if (draw_chance(85)) rank = std::min<std::int64_t>(rank + 1, focus.max_rank);
  ShapePattern pattern{Index(static_cast<std::size_t>(rank), 1)};
  if (rank == 0) return pattern;

  const std::int64_t longs = draw_from<std::int64_t>({0, 1, 1, 1, 1, 2, 2});
  for (std::int64_t i = 0; i < longs; ++i) {
    pattern.extents[draw_between(0, rank - 1)] = ShapePattern::long_extent;
  }
  std::int64_t room = std::max<std::int64_t>(focus.max_elements >> (longs == 0 ? 0 : 4 + longs), 4);
  const std::int64_t start = draw_between(0, rank - 1);
  for (std::int64_t i = 0; i < rank; ++i) {
    std::int64_t& extent = pattern.extents[(start + i) % rank];
    if (extent == ShapePattern::long_extent) continue;
    extent = std::min(rank > 8 ? draw_between(1, 2) : draw_short_extent(), room);
    room /= extent;
  }
  if (draw_chance(focus.empty)) pattern.extents[draw_between(0, rank - 1)] = 0;
  return pattern;
}

Index draw_shape(const ShapePattern& pattern, std::int64_t max_elements, std::int64_t tile) {
  Index shape = pattern.extents;
  std::int64_t room = max_elements;
  for (const std::int64_t extent : shape) room /= std::max<std::int64_t>(extent, 1);
  auto longs = std::count(shape.begin(), shape.end(), ShapePattern::long_extent);
  for (std::int64_t& extent : shape) {
    if (extent != ShapePattern::long_extent) continue;
    const std::int64_t left_for_others = --longs > 0 ? 8 : 1;
    extent = draw_long_extent(std::max<std::int64_t>(room / left_for_others, 1), tile);
    room /= extent;
  }
  return shape;
}

StridePattern row_major_pattern(std::size_t rank) {
  StridePattern pattern{Index(rank), Index(rank, 1), Index(rank, 0)};
  std::iota(pattern.order.begin(), pattern.order.end(), 0);
  return pattern;
}

StridePattern draw_stride_pattern(std::size_t rank, bool may_broadcast) {
  StridePattern pattern = row_major_pattern(rank);
  if (rank == 0) return pattern;
  const auto last = static_cast<std::int64_t>(rank) - 1;

  const std::int64_t ordering = draw_between(0, 3);
  if (ordering == 2) std::reverse(pattern.order.begin(), pattern.order.end());
  for (std::int64_t d = 0; d < last && ordering == 3; ++d) {
    std::swap(pattern.order[d], pattern.order[draw_between(d, last)]);
  }
  if (draw_chance(35)) pattern.padding[draw_between(0, last)] = draw_between(1, 5);
  if (draw_chance(30)) pattern.steps[draw_between(0, last)] = draw_between(2, 3);
  if (draw_chance(35)) {
    for (std::int64_t& step : pattern.steps) step *= draw_chance(50) ? -1 : 1;
  }
  if (draw_chance(12) && may_broadcast) pattern.steps[draw_between(0, last)] = 0;
  return pattern;
}

Index strides_for(const StridePattern& pattern, const Index& shape) {
  Index strides(shape.size());
  std::int64_t dense = 1;
  for (auto d = pattern.order.rbegin(); d != pattern.order.rend(); ++d) {
    strides[*d] = dense * pattern.steps[*d];
    dense *=
        std::max<std::int64_t>(shape[*d] * std::abs(pattern.steps[*d]), 1) + pattern.padding[*d];
  }
  return strides;
}

}  // namespace flipfold::conformance
