#include "generators/extents.hpp"

#include <algorithm>
#include <bit>

namespace flipfold::conformance {
namespace {

std::int64_t round_up(std::int64_t n, std::int64_t unit) { return (n + unit - 1) / unit * unit; }

/// Mostly 2 or 3, and sometimes 1 or as much as a vector or a warp, where there is `room`.
std::int64_t draw_short(std::int64_t room, Rng& rng) {
  const std::int64_t extent =
      rng.pick<std::int64_t>({1, 2, 2, 2, 3, 3, 3, 4, 5, 7, 8, 16, 17, 33, 64, 65});
  return extent <= room ? extent : room >= 2 ? 2 : 1;
}

}  // namespace

Index swept_lengths(std::int64_t most) {
  Index lengths(260);
  std::iota(lengths.begin(), lengths.end(), 1);
  const auto add = [&](std::int64_t edge) {
    if (edge > 260 && edge <= most) lengths.insert(lengths.end(), {edge - 1, edge, edge + 1});
  };
  for (std::int64_t power = 64; power <= most; power *= 2) {
    for (const std::int64_t factor : {1, 3, 5, 7}) add(factor * power);
  }
  for (std::int64_t power = 100; power <= most; power *= 10) {
    for (const std::int64_t factor : {1, 2, 3, 4, 5, 6, 8}) add(factor * power);
  }
  return lengths;
}

std::int64_t draw_length(std::int64_t least, Rng& rng) {
  const auto power = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(least)));
  const std::int64_t beside = rng.pick({0, 0, 1, 1, -1});
  switch (least < 16 ? -1 : rng.between(0, 3)) {
    case -1: return least;
    case 0: return round_up(least, std::max<std::int64_t>(power >> rng.between(1, 4), 1)) + beside;
    case 1: {
      std::int64_t unit = rng.pick({3, 15, 105, 125, 375, 9375, 3465, 15625});
      if (unit > least / 4) unit = 3;
      while (unit * 8 <= least) unit *= 2;
      return round_up(least, unit) + beside;
    }
    default: return least | 1;
  }
}

Index draw_extents(const Case& c, Proportions proportions, std::int64_t size, Length length,
                   Rng short_dice, Rng& rng) {
  const bool is_exact = length == Length::exact;
  const std::vector<bool> named = named_dims(c);
  std::vector<std::size_t> longs;
  std::vector<std::size_t> shorts;
  for (std::size_t d = 0; d < named.size(); ++d) {
    const bool is_long = proportions == Proportions::balanced ||
                         named[d] == (proportions == Proportions::many_terms);
    (is_long ? longs : shorts).push_back(d);
  }
  if (longs.empty()) std::swap(longs, shorts);
  short_dice.shuffle(longs);
  short_dice.shuffle(shorts);

  Index shape(named.size(), 1);
  // Short dims multiply the cost, so a large array has little room for them.
  std::int64_t room =
      std::max<std::int64_t>((1 << 16) / size, size >= 1 << 20 && shorts.size() == 1 ? 2 : 4);
  for (const std::size_t d : shorts) {
    if (proportions != Proportions::one_term)
      room /= shape[d] = size >= 1 << 20 || length == Length::ragged
                             ? std::min<std::int64_t>(room, 2)
                             : draw_short(room, short_dice);
  }
  if (proportions == Proportions::no_terms && !shorts.empty()) shape[shorts[0]] = 0;
  if (longs.empty()) return shape;

  const bool one_is_long = proportions != Proportions::balanced && short_dice.chance(0.5);
  for (std::size_t left = longs.size(); left > 1; --left) {
    std::int64_t& extent = shape[longs[left - 1]];
    if (is_exact) {
      extent = std::gcd(size, draw_short(size, short_dice));
    } else if (length == Length::ragged && proportions != Proportions::balanced) {
      extent = short_dice.pick({3, 5, 67});
    } else if (one_is_long) {
      extent = draw_short(size / 4, short_dice);
    } else {
      const double share = (0.3 + 1.4 * rng.fraction()) / static_cast<double>(left);
      extent = draw_length(
          std::max<std::int64_t>(std::llround(std::pow(size, share)), size > 1 ? 2 : 1), rng);
    }
    size = (size + extent - 1) / extent;
  }
  // In place, two ends meet with as long a remainder between them as a vector could leave.
  const std::int64_t past = c.form == Form::in_place ? 127 : 7;
  shape[longs[0]] = is_exact                   ? size
                    : length == Length::ragged ? size + past
                    : length == Length::round_length
                        ? round_up(size + 1, std::max<std::int64_t>(size / 2, 1))
                        : draw_length(size, rng);
  // Only odd extents leave a centre that a reverse in place could miss.
  if (length == Length::ragged ||
      (c.form == Form::in_place && length == Length::any_length && rng.chance(0.6))) {
    for (const std::size_t d : longs) shape[d] |= 1;
  }
  return shape;
}

}  // namespace flipfold::conformance
