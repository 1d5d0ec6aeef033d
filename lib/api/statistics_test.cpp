// Variances and selections, where a case line cannot reach. The properties check their results.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <random>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/devices.hpp"
#include "testing/refusal.hpp"

namespace flipfold {
namespace {

using Offsets = std::vector<std::int64_t>;
using Statistics = testing::OnEither;
using testing::refusal;

// The spec would allow a thousand times this.
TEST_P(Statistics, AVarianceIsAccurateWhereTheMeanIsLarge) {
  const std::int64_t rows = device().info().emulated ? 301 : 3001;
  constexpr std::int64_t columns = 203;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test repeats
  std::normal_distribution<float> noise(1e4F, 1);
  std::vector<float> numbers(rows * columns);
  for (float& x : numbers) x = noise(random);
  const auto resident = device().upload(view(numbers, {rows, columns}));

  for (const Dims& dims : {Dims{0}, Dims{1}, Dims{0, 1}}) {
    const std::vector<float> got = var(resident, {.dims = dims}).to_vector();
    std::vector<double> sums(got.size());
    std::vector<double> squares(got.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const std::size_t output = dims.size() == 2 ? 0 : dims[0] == 0 ? i % columns : i / columns;
      sums[output] += numbers[i] - 1e4;
      squares[output] += (numbers[i] - 1e4) * (numbers[i] - 1e4);
    }
    const double n = static_cast<double>(numbers.size()) / static_cast<double>(got.size());
    for (std::size_t j = 0; j < got.size(); ++j)
      ASSERT_NEAR(got[j] / (squares[j] / n - sums[j] * sums[j] / n / n), 1, 1e-5) << j;
  }
}

TEST_P(Statistics, BadOptionsAreRefusedByNameAndNothingIsWritten) {
  const auto source = device().upload(std::vector{1.0F, 2.0F, 3.0F, 4.0F});
  auto out = device().upload(std::vector{7.0F, 7.0F});
  const auto refuses = [&](const std::string& name, ReduceOptions options) {
    if (!options.segments) options.segments = Offsets{0, 2, 4};
    const std::string message = refusal([&] { max(out, source, options); });
    EXPECT_TRUE(message.starts_with(name)) << message;
    EXPECT_EQ(out.to_vector(), (std::vector{7.0F, 7.0F})) << message;
  };
  refuses("segments", {.segments = Offsets{0, 3, 2}});
  refuses("segments", {.segments = Offsets{0, 2, 5}});
  refuses("segments", {.segments = Offsets{}});
  refuses("segments", {.segments = std::vector{0, 2, 4}});
  refuses("where", {.where = source});
  refuses("where", {.where = device().upload(std::array{true, false, true})});
  refuses("weights", {.weights = source});
  refuses("correction", {.correction = 1});
  refuses("indices", {.indices = out});
  auto too_few = device().allocate<std::int64_t>({1});
  refuses("indices", {.indices = too_few});
}

TEST_P(Statistics, APreparedCallReadsItsMaskEachTime) {
  const auto source = device().upload(std::vector{1.0F, 2.0F, 4.0F});
  auto mask = device().upload(std::array{true, true, false});
  auto out = device().allocate<float>({});
  const PreparedCall call = prepare_reduce(Op::sum, out, source, {.where = mask});
  call();
  EXPECT_EQ(out.item(), 3);
  reverse(mask);
  call();
  EXPECT_EQ(out.item(), 6);
}

TEST_P(Statistics, ADestinationMayBeItsOwnWeights) {
  const std::vector<float> ones(600, 1);
  const auto source = device().upload(view(ones, {2, 300}));
  auto weights = device().upload(std::vector<float>(300, 3));
  sum(weights, source, {.dims = {0}, .weights = weights});
  EXPECT_EQ(weights.to_vector(), std::vector<float>(300, 6));
}

FLIPFOLD_TEST_ON_EITHER(Statistics);
INSTANTIATE_TEST_SUITE_P(OnCpu, Statistics, ::testing::Values("cpu"));

using OffsetsOnDevice = testing::OnEither;

// The emulator checks each read, and here each write is checked too.
TEST_P(OffsetsOnDevice, ThatAreWildReachNothingOutsideTheArrays) {
  constexpr std::int64_t terms = 20'000;
  constexpr std::int64_t segments = 200;
  const auto source = device().upload(std::vector<float>(terms, 1));
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a test repeats
  for (int round = 0; round < 4; ++round) {
    Offsets offsets(segments + 1);
    for (std::int64_t& offset : offsets) {
      const auto near = static_cast<std::int64_t>(random() % (2 * terms)) - terms / 2;
      offset = round % 2 == 0 ? near : std::array{near, INT64_MIN, INT64_MAX}.at(random() % 3);
    }
    auto out = device().upload(std::vector<float>(3 * segments, -1));
    sum(out.view().slice(0, segments, 2 * segments), source,
        {.exact = round >= 2, .segments = device().upload(offsets)});
    const std::vector<float> got = out.to_vector();
    for (std::int64_t j = 0; j < segments; ++j) {
      EXPECT_EQ(got[j], -1);
      EXPECT_EQ(got[2 * segments + j], -1);
    }
  }
}

FLIPFOLD_TEST_ON_EITHER(OffsetsOnDevice);

}  // namespace
}  // namespace flipfold
