// The loops over rows, at each length and count where they change course, on every SIMD target.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "cpu/cpu_backend.hpp"
#include "flipfold/flipfold.hpp"

namespace flipfold {
namespace {

class Rows : public ::testing::TestWithParam<std::string> {
  detail::cpu::ScopedSimdTarget target_{GetParam()};
};

ReduceOptions along_rows() { return {.dims = {1}, .threads = 1}; }

template <class T>
void expect_right_totals(std::int64_t rows, std::int64_t length) {
  std::mt19937_64 random(length);
  std::vector<T> terms(rows * length);
  for (T& term : terms) term = random() % 4 == 0 ? T{0} : static_cast<T>(random());
  std::fill_n(terms.begin(), length, std::numeric_limits<T>::lowest());
  std::fill_n(terms.rbegin(), length, std::numeric_limits<T>::max());

  std::vector<std::int64_t> sums;
  std::vector<std::int64_t> counts;
  std::vector<double> means;
  std::vector<T> maxima;
  std::vector<std::int64_t> first_minima;
  for (auto row = terms.begin(); row != terms.end(); row += length) {
    sums.push_back(std::accumulate(row, row + length, std::int64_t{0}));
    counts.push_back(length - std::count(row, row + length, T{0}));
    means.push_back(static_cast<double>(sums.back()) / static_cast<double>(length));
    first_minima.push_back(std::min_element(row, row + length) - row);
    maxima.push_back(*std::max_element(row, row + length));
  }
  const auto table = view(terms, {rows, length});
  SCOPED_TRACE(std::string(name(dtype_of<T>)) + to_string(table.shape()));
  const auto totals = sum(table, along_rows()).to_vector();
  EXPECT_EQ(std::vector<std::int64_t>(totals.begin(), totals.end()), sums);
  EXPECT_EQ(count(table, along_rows()).to_vector(), counts);
  EXPECT_EQ(max(table, along_rows()).to_vector(), maxima);
  EXPECT_EQ(argmin(table, along_rows()).to_vector(), first_minima);
  EXPECT_EQ(mean(table, along_rows()).to_vector(), means);
  EXPECT_EQ(mean.as<float>(table, along_rows()).to_vector(),
            std::vector<float>(means.begin(), means.end()));
}

TEST_P(Rows, OfIntegersEachGetTheirOwnResult) {
  for (const std::int64_t rows : {2, 5, 19, 64, 71, 128, 333}) {
    for (const std::int64_t length :
         {2, 3, 4, 5, 8, 10, 16, 17, 27, 40, 48, 65, 96, 127, 128, 255, 256, 449, 2048, 2049}) {
      if (rows * length > 50'000) continue;
      expect_right_totals<std::int8_t>(rows, length);
      expect_right_totals<std::uint8_t>(rows, length);
      expect_right_totals<std::int16_t>(rows, length);
      expect_right_totals<std::uint16_t>(rows, length);
      expect_right_totals<std::int32_t>(rows, length);
    }
  }
}

/// Each row is all `rest`, but for `needle` in one place, which moves on from row to row.
template <class T>
void expect_needle_is_weighed(T needle, T rest, std::int64_t length) {
  const std::int64_t rows = std::max<std::int64_t>(length, 70);
  std::vector<T> terms(rows * length, rest);
  for (std::int64_t r = 0; r < rows; ++r) terms[r * length + r % length] = needle;
  const auto table = view(terms, {rows, length});
  for (const Map map : {Map::identity, Map::abs}) {
    const auto mapped = [&](T x) {
      return map == Map::abs ? std::abs(static_cast<double>(x)) : static_cast<double>(x);
    };
    const double a = mapped(needle);
    const double b = mapped(rest);
    const bool is_below = a < b || (a == b && std::signbit(a));
    const auto expect_all = [&](const std::vector<T>& results, double wanted) {
      const auto is_right = [&](T result) {
        const auto got = static_cast<double>(result);
        if (std::isnan(a) || std::isnan(b)) return std::isnan(got);
        return got == wanted && std::signbit(got) == std::signbit(wanted);
      };
      EXPECT_TRUE(std::ranges::all_of(results, is_right))
          << static_cast<double>(needle) << " among " << length << " of "
          << static_cast<double>(rest) << ", " << name(dtype_of<T>) << ", " << name(map);
    };
    expect_all(min(table, {.dims = {1}, .map = map}).to_vector(), is_below ? a : b);
    expect_all(max(table, {.dims = {1}, .map = map}).to_vector(), is_below ? b : a);
  }

  const auto a = static_cast<double>(needle);
  const auto b = static_cast<double>(rest);
  const auto beats = [](double x, double y) {
    return !std::isnan(y) &&
           (std::isnan(x) || x > y || (x == y && std::signbit(y) && !std::signbit(x)));
  };
  std::vector<std::int64_t> positions(rows);
  for (std::int64_t r = 0; r < rows; ++r)
    positions[r] = beats(a, b) ? r % length : beats(b, a) && r % length == 0 ? 1 : 0;
  EXPECT_EQ(argmax(table, along_rows()).to_vector(), positions)
      << a << " among " << length << " of " << b << ", " << name(dtype_of<T>);
}

TEST_P(Rows, OfFloatsFindAnExtremeOfEitherSignInAnyPlace) {
  constexpr float inf = std::numeric_limits<float>::infinity();
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const std::array values{-nan, -inf, -2.0F, -1.0F, -0.0F, 0.0F, 1.0F, 2.0F, inf, nan};
  for (const float needle : values) {
    for (const float rest : values) {
      for (const bool is_long : {false, true}) {
        expect_needle_is_weighed<float>(needle, rest, is_long ? 131 : 11);
        expect_needle_is_weighed<double>(needle, rest, is_long ? 67 : 7);
        expect_needle_is_weighed(Float16(needle), Float16(rest), is_long ? 259 : 13);
      }
    }
  }
}

TEST_P(Rows, OfThreeBytesHaveCorrectlyRoundedMeans) {
  std::vector<std::uint8_t> pixels;
  std::vector<double> means;
  for (int total = 0; total <= 3 * 255; ++total) {
    for (int i = 0; i < 3; ++i) pixels.push_back(static_cast<std::uint8_t>((total + i) / 3));
    means.push_back(total / 3.0);
  }
  const auto image = view(pixels, {std::ssize(means), 3});
  EXPECT_EQ(mean(image, along_rows()).to_vector(), means);
  EXPECT_EQ(mean.as<float>(image, along_rows()).to_vector(),
            std::vector<float>(means.begin(), means.end()));
}

INSTANTIATE_TEST_SUITE_P(, Rows, ::testing::ValuesIn(detail::cpu::simd_targets()),
                         [](const auto& target) { return target.param; });

}  // namespace
}  // namespace flipfold
