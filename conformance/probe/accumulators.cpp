// How many bits the narrowest total has.
//
// A row has large terms of 2^p units, as many negatives of them, and many terms of 1 and -1 unit,
// which leave a sum of 1 unit. They are so few that every partial sum fits in `room` bits. So the
// result is exact if every total has that many, whatever the tree. A total of p bits or fewer
// cannot hold a large term and an odd number of small ones, and soon loses one.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "generators/rng.hpp"
#include "probe/questions.hpp"
#include "probe/sparse_sums.hpp"

namespace flipfold::conformance {
namespace {

constexpr std::int64_t rows_tried = 96;
constexpr std::int64_t most_pairs = 2048;

/// The first outputs and the last, which a kernel may take in another way.
std::vector<std::int64_t> outputs_to_use(std::int64_t outputs) {
  std::vector<std::int64_t> used(static_cast<std::size_t>(std::min(outputs, rows_tried)));
  std::iota(used.begin(), used.end(), 0);
  for (std::size_t i = used.size() / 2; i < used.size(); ++i) used[i] += outputs - std::ssize(used);
  return used;
}

/// Half of the rows have their terms in a short stretch, often at an end, so that a large term
/// meets a small one in even the lowest totals.
SparseRow draw_row(std::int64_t terms, int p, int room, double unit, Rng& rng) {
  const std::int64_t stretch = rng.chance(0.5) ? terms : rng.log_between(3, terms);
  const std::int64_t start =
      rng.pick({std::int64_t{0}, terms - stretch, rng.between(0, terms - stretch)});
  std::int64_t step = rng.between(1, stretch);
  while (std::gcd(step, stretch) != 1) ++step;
  std::int64_t at = rng.between(0, stretch - 1);
  SparseRow row;
  const auto add = [&](double value) {
    row.push_back({start + at, value});
    at = (at + step) % stretch;
  };

  const std::int64_t large = std::min(
      {std::int64_t{1} << (room - 1 - p), most_pairs, std::max<std::int64_t>(stretch / 8, 1)});
  const std::int64_t small =
      std::min({(std::int64_t{1} << (room - 1)) - 1, most_pairs, (stretch - 1) / 2 - large});
  std::vector<double> values{unit};
  for (std::int64_t i = 0; i < large + small; ++i) {
    const double size = i < large ? std::ldexp(unit, p) : unit;
    values.insert(values.end(), {size, -size});
  }
  rng.shuffle(values);
  for (const double value : values) add(value);
  return row;
}

class Search {
 public:
  explicit Search(Specimen& specimen)
      : terms_(specimen.terms()),
        sums_(specimen, specimen.call(), outputs_to_use(specimen.outputs())) {}

  bool loses(int p, int room) {
    // The terms fit an f16, and so do the totals that are to fit in its 11 bits.
    const double unit = std::ldexp(1.0, (room > 12 ? 15 : 12) - p);
    const double exact = sums_.run_one({{0, unit}});
    if (!(exact > unit / 2 && exact < 2 * unit))
      throw CannotTell("its result cannot show a term that is small enough");
    std::vector<SparseRow> rows(rows_tried);
    for (SparseRow& row : rows) row = draw_row(terms_, p, room, unit, rng_);
    return std::ranges::count(sums_.run(rows), exact) != rows_tried;
  }

 private:
  std::int64_t terms_;
  SparseSums sums_;
  Rng rng_{0};
};

}  // namespace

void probe_accumulator(Specimen& specimen, ProbeResult& result) {
  if (!is_plain_sum(specimen.call())) throw CannotTell("it is no plain sum or mean of floats");
  if (specimen.terms() < 3) throw CannotTell("it has no total but its result");
  const Case& c = specimen.call();
  Search search(specimen);
  for (const auto& [bits, next] : {std::pair{8, 11}, {11, 24}, {24, 53}, {53, 54}}) {
    if (bits == 53 && c.element == DType::f16) {
      if (c.exact || search.loses(29, 53)) break;
      result.notes.emplace_back(
          "Its totals have more than 29 bits, which is all that f16 can show.");
      result.accumulator_bits = bits;
      return;
    }
    if (!search.loses(bits, next)) continue;
    if (search.loses(bits - 1, bits) || !search.loses(bits, bits + 1))
      throw CannotTell("it loses terms as no total of 8, 11, 24 or 53 bits would");
    result.accumulator_bits = bits;
    return;
  }
  throw CannotTell("it keeps more than a plain total would, as an exact or compensated sum does");
}

}  // namespace flipfold::conformance
