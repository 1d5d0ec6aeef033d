// Exact sums, where a case line cannot reach. The properties check them against MPFR.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <random>
#include <vector>

#if defined(__SSE__)
#include <xmmintrin.h>
#endif

#include "flipfold/flipfold.hpp"
#include "testing/devices.hpp"
#include "testing/refusal.hpp"
#include "testing/spy_driver.hpp"

namespace flipfold {
namespace {

/// Any finite bits, each with its negative, and the least subnormal.
std::vector<double> cancelling(int pairs) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a test repeats
  std::vector<double> terms{0x1p-1074};
  while (std::ssize(terms) <= 2 * pairs) {
    const auto x = std::bit_cast<double>(random());
    if (std::isfinite(x)) terms.insert(terms.end(), {x, -x});
  }
  return terms;
}

using Exact = testing::OnEither;

TEST_P(Exact, IsTheSameForEveryPermutation) {
  std::vector<double> terms = cancelling(40'000);
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    std::shuffle(terms.begin(), terms.end(), std::mt19937_64(seed));
    EXPECT_EQ(sum(device().upload(terms), {.exact = true}).item(), 0x1p-1074);
  }
}

FLIPFOLD_TEST_ON_EITHER(Exact);
INSTANTIATE_TEST_SUITE_P(OnCpu, Exact, ::testing::Values("cpu"));

using ExactOnDevice = testing::OnEither;

TEST_P(ExactOnDevice, IsRefusedByADeviceThatCannotGiveIt) {
  const auto message = [&](const auto& change) {
    return testing::refusal<Unsupported>(
        [&] { (void)sum(device_with(change).template allocate<float>({3}), {.exact = true}); });
  };
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "f64",
                      message([](auto& traits) { traits.info.has_f64 = false; }));
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "subnormals",
                      message([](auto& traits) { traits.info.has_subnormals = false; }));
}

TEST_P(ExactOnDevice, TakesLittleScratch) {
  const auto spy = std::make_shared<testing::SpyDriver>(driver());
  const Device spied = testing::SpyDriver::device(spy);
  const auto source = spied.allocate<double>({1 << 22});
  auto total = spied.allocate<double>({});
  spy->allocated = 0;
  (void)prepare_reduce(Op::sum, total, source, {.exact = true});
  EXPECT_LT(spy->allocated, 8 * source.size() / 100);
}

FLIPFOLD_TEST_ON_EITHER(ExactOnDevice);

TEST(ExactOnCpu, IgnoresTheCallersRoundingModeAndLeavesItAsItWas) {
  const std::vector<float> terms{1, 0x1p-149F, 0x1p-24F, 0x1p-149F, -0x1p-149F};
  std::fenv_t before;
  std::fegetenv(&before);
  std::fesetround(FE_DOWNWARD);
#if defined(__SSE__)
  _mm_setcsr(_mm_getcsr() | 0x8040);  // Subnormals are read and written as zero.
#endif
  const float total = sum(terms, {.exact = true});
  const float tiny = sum(std::vector<float>(), {.init = 0x1.cp-149, .exact = true});
  const int mode = std::fegetround();
  std::fesetenv(&before);
  EXPECT_EQ(total, 1 + 0x1p-23F);
  EXPECT_EQ(tiny, 0x1p-148F);
  EXPECT_EQ(mode, FE_DOWNWARD);
}

TEST(ExactOnCpu, FallsBackOnMoreTermsThanABinHolds) {
  // The largest and the least of one bin, with each sign in turn.
  constexpr int half = 5'000'000;
  std::vector<float> terms(2 * half + 1, 0x1.fffffep8F);
  std::fill_n(terms.begin() + half, half, -0x1.fffffep8F);
  terms[half - 1] = 0x1.000002p1F;
  terms[half] = -2;
  terms.back() = 0x1p-45F;
  EXPECT_EQ(sum(terms, {.init = 0, .exact = true, .threads = 1}).item(), 0x1p-22F + 0x1p-45F);
}

TEST(ExactOnCpu, IsUnsupportedPastTheRoomOfItsIntegers) {
  const float one = 1;
  EXPECT_THROW((void)sum(view(&one, {(std::int64_t{1} << 42) + 1}, {0}), {.exact = true}),
               Unsupported);
}

}  // namespace
}  // namespace flipfold
