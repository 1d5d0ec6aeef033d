#include "generators/needles.hpp"

#include <algorithm>
#include <bit>

namespace flipfold::conformance {
namespace {

/// Up to this many outputs, each has its needles listed.
constexpr std::int64_t few_outputs = 5;

bool is_prime(std::int64_t n) {
  for (std::int64_t factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return false;
  }
  return n > 1;
}

/// What repeats with such a period falls in step with no row and no tile.
std::int64_t prime_from(std::int64_t least, const Index& shape) {
  const auto divides = [&](std::int64_t extent) { return extent > 0 && extent % least == 0; };
  while (!is_prime(least) || std::any_of(shape.begin(), shape.end(), divides)) ++least;
  return least;
}

Literals cycle_of(const DataKind& kind, const Index& shape, Rng& rng) {
  if (kind.hay.size() == 1 && !kind.cancels) return kind.hay;
  const std::int64_t least = std::ssize(kind.hay) * (kind.cancels ? 2 : 1);
  const std::int64_t period = prime_from(std::max(least, rng.between(7, 13)), shape);
  Literals cycle;
  if (kind.cancels) cycle = {"1", "1", "-2"};
  for (std::size_t i = 0; std::ssize(cycle) < period; ++i) {
    const std::string& value = kind.hay[(i + (kind.cancels ? 1 : 0)) % kind.hay.size()];
    cycle.push_back(value);
    if (kind.cancels) cycle.push_back(value == "0" ? value : "-" + value);
  }
  rng.shuffle(cycle);
  return cycle;
}

/// The row-major position in the source of one term of one output.
std::int64_t position_of(const Case& c, std::int64_t output, std::int64_t term) {
  const std::vector<bool> named = named_dims(c);
  std::int64_t position = 0;
  std::int64_t stride = 1;
  for (std::size_t d = c.shape.size(); d-- > 0; stride *= c.shape[d]) {
    std::int64_t& rest = named[d] ? term : output;
    position += rest % c.shape[d] * stride;
    rest /= c.shape[d];
  }
  return position;
}

enum class Spot : std::uint8_t { last, next_to_last, first, near_the_end, tile_edge, stretch };

constexpr std::array spots{Spot::last,         Spot::first,     Spot::next_to_last,
                           Spot::near_the_end, Spot::tile_edge, Spot::stretch,
                           Spot::stretch,      Spot::stretch,   Spot::stretch};

std::int64_t term_at(Spot spot, std::int64_t terms, double fraction, Rng& rng) {
  switch (spot) {
    case Spot::last: return terms - 1;
    case Spot::next_to_last: return std::max<std::int64_t>(terms - 2, 0);
    case Spot::first: return 0;
    case Spot::near_the_end: return terms - rng.log_between(1, terms);
    case Spot::tile_edge: {
      const auto tile = static_cast<std::int64_t>(
          std::bit_floor(static_cast<std::uint64_t>(rng.log_between(1, terms))));
      return std::max<std::int64_t>(rng.between(0, terms - 1) / tile * tile - rng.between(0, 1), 0);
    }
    default: return static_cast<std::int64_t>(fraction * static_cast<double>(terms));
  }
}

/// Places for `count` needles, as far as there are that many terms. The first is at `spot`.
Index places_for(std::size_t count, std::int64_t terms, Spot spot, double fraction, Rng& rng) {
  Index places{term_at(spot, terms, fraction, rng)};
  for (int tries = 0; places.size() < count && tries < 50; ++tries) {
    // Two needles may share a vector or a tile, or lie far apart.
    const std::int64_t beside = places.back() + rng.pick({-1, 1}) * rng.log_between(1, terms);
    const std::int64_t place = count > 3 && places.size() == 1 && tries == 0 ? terms - 1
                               : rng.chance(0.3)
                                   ? beside
                                   : term_at(rng.pick(spots), terms, rng.fraction(), rng);
    if (place >= 0 && place < terms && std::count(places.begin(), places.end(), place) == 0)
      places.push_back(place);
  }
  return places;
}

/// The first set starts at the last term, which shows a lost tail, a short count and a narrow
/// position. The others start just before it, where both the earlier and the later of two terms
/// must be able to win. A tie is across the edge of a tile, and then far from it.
Index surest_places(const Literals& set, bool is_first_set, std::int64_t terms, Rng& rng) {
  if (set.size() == 3 && set[0] == set[2] && !is_first_set && terms > 256) {
    const std::int64_t edge = 64 * rng.between(1, terms / 64 - 1);
    return {edge - 1, edge, terms - 1};
  }
  return places_for(set.size(), terms, is_first_set ? Spot::last : Spot::next_to_last, 0, rng);
}

/// One turn of the steps spans the terms of an output.
void lay_in_steps(Case& c, const Literals& steps) {
  const std::int64_t terms = element_count(reduced_shape(c));
  c.data = steps;
  c.run = position_of(c, 0, terms - 1) / std::ssize(steps) + 1;
}

/// Of the first output, and of the last few.
void plant_first_terms(Case& c, const std::string& literal) {
  const std::int64_t outputs = element_count(c.shape) / element_count(reduced_shape(c));
  c.plants.push_back({0, literal});
  for (std::int64_t output = std::max<std::int64_t>(outputs - 3, 1); output < outputs; ++output)
    c.plants.push_back({position_of(c, output, 0), literal});
}

/// Fills the array with hay, and plants the needles of outputs that are too many to list. Returns
/// how many outputs, from the last, are still to get theirs.
std::int64_t set_hay(Case& c, const DataKind& kind, Rng& rng) {
  c.values = kind.values;
  c.seed = kind.hay.empty() ? static_cast<std::uint64_t>(rng.between(0, 9999)) : 0;
  c.data = kind.hay.empty() ? Literals{} : cycle_of(kind, c.shape, rng);
  c.plants.clear();
  c.run = 1;
  const std::int64_t count = element_count(c.shape);
  if (kind.in_steps && count > 0) lay_in_steps(c, kind.hay);
  if (!kind.first.empty() && count > 0) plant_first_terms(c, kind.first);
  if (count > 0 && std::ssize(c.data) > count) c.data.resize(static_cast<std::size_t>(count));
  if (kind.needles.empty() || count == 0) return 0;

  const std::int64_t terms = element_count(reduced_shape(c));
  if (count / terms <= few_outputs) return count / terms;
  // A step of a little more than an output's terms puts each needle at another place than the last.
  const std::int64_t step = prime_from(terms + rng.between(terms / 8, terms / 2) + 1, c.shape);
  const Literals set = rng.chance(0.5) ? kind.needles.front() : rng.pick(kind.needles);
  for (const std::string& needle : set)
    c.plants.push_back({rng.between(0, std::min(step, count) - 1), needle, step});
  return 1;
}

void plant(Case& c, std::int64_t outputs_after, const Literals& set, const Index& places) {
  const std::int64_t outputs = element_count(c.shape) / element_count(reduced_shape(c));
  for (std::size_t n = 0; n < std::min(set.size(), places.size()); ++n)
    c.plants.push_back({position_of(c, outputs - 1 - outputs_after, places[n]), set[n]});
}

}  // namespace

void set_data(Case& c, const DataKind& kind, const Rng& deck, std::int64_t turn) {
  Rng rng = deck.fork("data").fork(turn);
  const std::int64_t terms = element_count(reduced_shape(c));
  const std::int64_t listed = set_hay(c, kind, rng);
  for (std::int64_t i = 0; i < listed; ++i) {
    const std::int64_t number = turn * listed + i;
    // Multiples of the golden ratio leave no stretch untried for long.
    const double fraction = std::fmod(
        deck.fork("start").fraction() + 0.6180339887498949 * static_cast<double>(number), 1);
    const Literals set = deck.fork("needles").deal(kind.needles, number);
    plant(c, i, set,
          places_for(set.size(), terms, deck.fork("spots").deal(spots, number), fraction, rng));
  }
}

void set_surest_data(Case& c, const DataKind& kind, const Rng& deck, std::int64_t turn,
                     std::size_t first_set) {
  Rng rng = deck.fork("data").fork(turn);
  const std::int64_t terms = element_count(reduced_shape(c));
  const std::int64_t listed = set_hay(c, kind, rng);
  for (std::int64_t i = 0; i < listed; ++i) {
    const Literals& set = kind.needles[(first_set + i) % kind.needles.size()];
    plant(c, i, set, surest_places(set, first_set + i == 0, terms, rng));
  }
}

}  // namespace flipfold::conformance
