// A prepared call always has a plan, so it is what a small call is compared with.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "flipfold/flipfold.hpp"

namespace flipfold {
namespace {

using Words = std::vector<std::uint64_t>;

/// As floats of any width, these are finite and near 1, and their sums round.
Words random_words(std::size_t count) {
  std::mt19937_64 random(count);
  Words words(count);
  for (std::uint64_t& word : words) word = (random() & 0x83ff83ff83ff83ffU) | 0x3c003c003c003c00U;
  return words;
}

TEST(SmallCalls, ReduceToTheBitsOfTheirPlan) {
  for (const std::int64_t length : {1, 2, 15, 16, 17, 100, 2048}) {
    const Words terms = random_words(2 * length + 1);
    for (int type = 0; type < static_cast<int>(DType::opaque); ++type) {
      const auto source = view(terms).reinterpret({static_cast<DType>(type), {length}}, 8);
      for (const Op op : {Op::sum, Op::prod, Op::min, Op::max, Op::mean, Op::count, Op::argmax}) {
        if (source.dtype() == DType::boolean || (is_complex(source.dtype()) && op != Op::sum))
          continue;
        for (const Map map : {Map::identity, Map::abs}) {
          if (map != Map::identity && (!detail::facts(op).takes_map || is_complex(source.dtype())))
            continue;
          const Layout result = result_layout(op, source.layout(), {.map = map});
          Words got(10);
          Words planned(10);
          reduce(op, view(got).reinterpret(result), source, {.map = map});
          const AnyView destination = view(planned).reinterpret(result);
          prepare_reduce(op, destination, source, {.map = map})();
          EXPECT_EQ(got, planned) << name(op) << " of " << length << " " << name(source.dtype());
        }
      }
    }
  }
}

TEST(SmallCalls, CountAndSearchSpecialValuesAsTheirPlanDoes) {
  // As floats of any width, these are zeros and NaNs of both signs.
  const Words special{
      0,     0x8000000000000000, 0x8000000080000000, 0x8000800080008000, 0x7fff7fff7fff7ff1,
      ~0ULL, 0x7fff7fff7fff7fff, 0x0100000001000001};
  for (int round = 0; round < 200; ++round) {
    std::mt19937_64 random(round);
    Words terms(1 + round);
    for (std::uint64_t& word : terms) word = special[random() % (1 + round % special.size())];
    for (int type = 0; type < static_cast<int>(DType::c64); ++type) {
      const auto source = view(terms).reinterpret({static_cast<DType>(type), {terms.size()}});
      for (const Op op : {Op::count, Op::argmin, Op::argmax}) {
        std::array<std::int64_t, 2> results{-1, -2};
        reduce(op, view(results.data(), {}), source);
        prepare_reduce(op, view(&results[1], {}), source)();
        EXPECT_EQ(results[0], results[1])
            << name(op) << " " << name(source.dtype()) << " " << round;
      }
    }
  }
}

TEST(SmallCalls, MayReduceIntoOneOfTheirTerms) {
  std::vector<float> terms(100, 1);
  sum(view(&terms[40], {}), terms);
  EXPECT_EQ(terms[40], 100);
}

TEST(SmallCalls, ReverseAsTheirPlanDoesHoweverTheyOverlap) {
  for (const std::int64_t size : {1, 2, 4, 8, 16}) {
    for (const std::int64_t length : {1, 2, 3, 16, 33, 129, 1000}) {
      for (const std::int64_t shift : {std::int64_t{0}, size, length * size + 3}) {
        const Layout row(Element::opaque(size), {length});
        Words got = random_words(length * size / 4 + 4);
        Words planned = got;
        reverse(view(got).reinterpret(row, shift), view(got).reinterpret(row));
        const AnyView destination = view(planned).reinterpret(row, shift);
        prepare_reverse(destination, view(planned).reinterpret(row))();
        EXPECT_EQ(got, planned) << length << " of " << size << " bytes, moved by " << shift;
      }
    }
  }
}

}  // namespace
}  // namespace flipfold
