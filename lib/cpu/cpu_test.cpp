#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "cpu/simd/search.hpp"
#include "flipfold/flipfold.hpp"

namespace flipfold {
namespace {

/// Runs tasks backwards on the calling thread, with a chance to do something else in between.
class SerialPool final : public ThreadPool {
 public:
  int concurrency() const override { return 5; }
  void parallel_for(int count, const std::function<void(int)>& task) override {
    counts.push_back(count);
    for (int i = count - 1; i >= 0; --i) {
      task(i);
      meanwhile();
    }
  }

  std::vector<int> counts;
  std::function<void()> meanwhile = [] {};
};

constexpr std::int64_t large = 1 << 20;
constexpr std::int64_t large_total = large * (large - 1) / 2;

std::vector<int> counting(std::int64_t count) {
  std::vector<int> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST(Threads, ComeFromTheCallersPool) {
  SerialPool pool;
  std::vector<int> numbers = counting(large);
  EXPECT_EQ(sum(numbers, {.pool = &pool}).item(), large_total);
  reverse(numbers, {.threads = 3, .pool = &pool});
  EXPECT_TRUE(std::is_sorted(numbers.rbegin(), numbers.rend()));
  EXPECT_EQ(pool.counts, (std::vector{5, 3}));
}

TEST(Threads, AreNotUsedForOneThreadOrASmallArray) {
  SerialPool pool;
  std::vector<int> numbers = counting(large);
  EXPECT_EQ(sum(numbers, {.threads = 1, .pool = &pool}).item(), large_total);
  reverse(numbers, {.threads = 1, .pool = &pool});
  EXPECT_EQ(sum(counting(1000), {.pool = &pool}).item(), 499500);
  EXPECT_TRUE(pool.counts.empty());
}

TEST(Threads, MayStartAnotherCallWhileTheyWait) {
  const std::vector<int> ones(large, 1);
  SerialPool inner;
  SerialPool outer;
  outer.meanwhile = [&] { EXPECT_EQ(sum(ones, {.pool = &inner}).item(), large); };
  EXPECT_EQ(sum(counting(large), {.pool = &outer}).item(), large_total);
}

TEST(Threads, DoNotChangeAFloatSumByTheirOrder) {
  std::vector<float> numbers(large);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = std::sin(static_cast<float>(i));
  SerialPool pool;
  EXPECT_EQ(sum(numbers, {.threads = 3, .pool = &pool}).item(),
            sum(numbers, {.threads = 3}).item());
}

TEST(Threads, MayAllCallAtOnce) {
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([] {
      std::vector<int> numbers = counting(large);
      for (int i = 0; i < 20; ++i) {
        reverse(numbers);
        EXPECT_EQ(sum(numbers).item(), large_total);
        EXPECT_EQ(argmax(numbers).item(), i % 2 == 0 ? 0 : large - 1);
      }
    });
  }
}

TEST(Threads, MayCallFromADestructorAsTheyEnd) {
  struct Last {
    ~Last() { EXPECT_EQ(sum(counting(4)).item(), 6); }
  };
  std::jthread([] {
    thread_local const Last last;
    EXPECT_EQ(sum(counting(3)).item(), 3);
  }).join();
}

TEST(FloatSum, OfTenthsIsWithinOnePartInAHundredThousandAlongEveryDim) {
  constexpr std::int64_t n = 3 << 23;
  const std::vector<float> tenths(n, 0.1F);
  const auto expect_close = [](const View<const float>& array, int dim) {
    const double exact = static_cast<double>(array.shape()[dim]) * 0.1F;
    for (const float total : minmax(sum(array, {.dims = {dim}})).to_vector()) {
      EXPECT_NEAR(total / exact, 1, 1e-5) << to_string(array.shape()) << " along " << dim;
    }
  };
  for (const std::int64_t width : {1, 2, 3, 96, 2048}) {
    expect_close(view(tenths, {n / width, width}), 0);
    expect_close(view(tenths, {width, n / width}), 1);
  }
  expect_close(view(tenths).slice(0, 0, n, 2), 0);
}

TEST(IntegerMean, IsTheCorrectlyRoundedQuotient) {
  constexpr std::int64_t outputs = 3000;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): so that runs repeat
  for (const std::int64_t terms : {1, 3, 5, 7, 49, 255, 1021}) {
    std::vector<std::int32_t> numbers(outputs * terms);
    for (std::int32_t& x : numbers) x = static_cast<std::int32_t>(random());
    const auto table = view(numbers, {terms, outputs});
    std::vector<double> quotients;
    for (const std::int64_t total : sum(table, {.dims = {0}}).to_vector())
      quotients.push_back(static_cast<double>(total) / static_cast<double>(terms));
    EXPECT_EQ(mean(table, {.dims = {0}}).to_vector(), quotients) << terms << " terms";
  }
}

// An array with such a step between rows would take billions of elements for each column.
TEST(ArgState, TakePositionsThatAreFarApart) {
  constexpr std::int64_t down = (std::int64_t{5} << 32) + 0xf0000000;
  const std::array<std::int16_t, 8> keys{7, -1, 3};
  const std::array<std::int16_t, 8> rows{2, 1, 30'000};
  std::array<std::int64_t, 8> best{7, 0, 2};
  std::array<std::int64_t, 8> positions{3 * down, 4, 5};
  detail::cpu::search_kernels(DType::i16)
      .update_from_columns({best.data(), positions.data(), false},
                           std::as_bytes(std::span(keys)).data(),
                           std::as_bytes(std::span(rows)).data(), 3, 9, down);
  EXPECT_EQ((std::array{positions[0], positions[1], positions[2]}),
            (std::array<std::int64_t, 3>{2 * down + 9, 4, 30'000 * down + 9}));
}

TEST(NarrowSum, DoesNotOverflowItsStages) {
  constexpr std::int64_t rows = 200'000;
  const std::vector<std::uint16_t> high(128, 65535);
  const std::vector<std::int16_t> low(rows * 2, -32768);
  EXPECT_EQ(min(sum(view(high.data(), {rows, 128}, {0, 1}), {.dims = {0}, .threads = 1})).item(),
            rows * 65535U);
  EXPECT_EQ(sum(view(low, {rows, 2}), {.dims = {0}, .threads = 1}).to_vector(),
            std::vector(2, rows * -32768));
}

TEST(Schedule, IsPrintedByExplain) {
  const std::vector<int> numbers = counting(large);
  const auto explained = [&](Op op, const Shape& shape, const Dims& dims) {
    const auto source = view(numbers.data(), shape);
    const ReduceOptions options{.dims = dims, .threads = 2};
    return explain_reduce(op, reduce(op, source, options), source, options);
  };
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "threads=1; loop: one row",
                      explained(Op::sum, {1000}, {0}));
  EXPECT_PRED_FORMAT2(::testing::IsSubstring,
                      "threads=2; loop: columns, into cascade; lanes=64 tiles=1 steps=8 parts=8",
                      explained(Op::sum, {16384, 64}, {0}));
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "loop: transposed, into best position",
                      explained(Op::argmax, {10000, 3}, {1}));
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "loop: tiny rows, into cascade",
                      explained(Op::max, {10000, 3}, {1}));
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "loop: rows, converted, into cascade",
                      explained(Op::prod, {100, 100}, {1}));
}

}  // namespace
}  // namespace flipfold
