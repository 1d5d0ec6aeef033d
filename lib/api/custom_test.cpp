// Users' operators through the public API. The properties check layouts and knobs.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/devices.hpp"
#include "testing/refusal.hpp"
#include "testing/spy_driver.hpp"

namespace flipfold {
namespace {

using testing::refusal;

// clang-format off
// Its names are the kernel's own, and keywords of OpenCL or CUDA. Its members have padding.
FLIPFOLD_REDUCTION(Hash,
  enum { BLOCK = 9 };  // NOLINT(performance-enum-size): it is C
  struct Total { uint8_t half; uint64_t local, global[BLOCK]; };
  static inline uint64_t min(const uint64_t Index) { return Index * 0x9e3779b97f4a7c15ULL | 1; }
  Total map(uint16_t x, const int32_t threadIdx) {
    Total run = {(uint8_t)x, min(x), {0}};
    for (int i = 0; i < BLOCK; ++i) run.global[i] = threadIdx + i;
    return run;
  }
  Total combine(Total a, Total b) {
    for (int i = 0; i < BLOCK; ++i) a.global[i] = a.global[i] * b.local + b.global[i];
    a.local *= b.local;
    return a;
  });
static_assert(sizeof(Hash::Total) == 88);

FLIPFOLD_COMMUTATIVE_REDUCTION(Add, float combine(float a, float b) { return a + b; });

FLIPFOLD_COMMUTATIVE_REDUCTION(Halved,
  float map(float x, float y) { return x * y; }
  float combine(float a, float b) { return a + b; }
  FLIPFOLD_FINISH int64_t finish(float total) { return (int64_t)total / 2; });

FLIPFOLD_COMMUTATIVE_REDUCTION(Functions,
  double map(float x) {
    if (isnan(x) || isinf(x)) return x == INFINITY ? 1e+3 : 1e4;
    return fabs(-x) + floor(x) + ceil(x) + sqrt(x) + log(exp(.5)) + fmin(x, NAN) + fmax(x, 0.f);
  }
  double combine(double a, double b) { return a + b; });

FLIPFOLD_COMMUTATIVE_REDUCTION(CountLarge,
  bool map(float x) { return x > 5e-1; }
  float combine(float a, float b) { return a + b; });

FLIPFOLD_REDUCTION(Wide, struct Row { uint32_t x[250]; };
  Row combine(Row a, Row b) { a.x[249] = b.x[249]; return a; });
FLIPFOLD_REDUCTION(TooWide, struct Row { uint32_t x[257]; }; Row combine(Row a, Row) { return a; });

#pragma pack(push, 1)
FLIPFOLD_REDUCTION(Packed, struct Pair { uint8_t a; uint32_t b; }; Pair combine(Pair a, Pair b) { return a.a > b.a ? a : b; });
#pragma pack(pop)

FLIPFOLD_REDUCTION(NotC,
  float map(float x) { return x; }
  float combine(float a, float b) { return std::max(a, b); });
FLIPFOLD_REDUCTION(NotFixed, float combine(float a, float b) { return a + (char)b; });
// clang-format on

#define EXPECT_HAS(message, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, message)

using Custom = testing::OnEither;

TEST_P(Custom, FinishesEachTotalOfTwoHalfArraysThatBroadcast) {
  constexpr std::int64_t length = 20'001;  // Enough to be split, so that totals are merged first.
  const std::vector<Float16> row(length, Float16(2));
  const std::vector column{BFloat16(3), BFloat16(-5)};
  const auto x = device().upload(row);
  const auto y = device().upload(view(column, {2, 1}));
  EXPECT_EQ(reduce(Halved(), zip(x, y), {.dims = {1}, .init = 4.0F}).to_vector(),
            (std::vector<std::int64_t>{3 * length + 2, -5 * length + 2}));
  EXPECT_EQ(reduce(Halved(), zip(y, x), {.dims = {0}}).to_vector(),
            std::vector<std::int64_t>(length, -2));
  EXPECT_EQ(reduce(Add(), x).item(), 2 * length);
}

TEST_P(Custom, FoldsTwoArraysInOrderIntoAPaddedStruct) {
  constexpr int rows = 3;
  constexpr int length = 1501;
  std::vector<std::uint16_t> xs(rows * length);
  std::vector<std::int32_t> ys(rows * length);
  std::iota(xs.begin(), xs.end(), 1);
  std::iota(ys.begin(), ys.end(), -99);
  const auto x = device().upload(view(xs, {rows, length}));
  const auto y = device().upload(view(ys, {rows, length}));
  const auto y_turned = device().upload(y.view().permute({1, 0}));
  const Hash::Total init = Hash().map(7, 7);

  for (const View<const std::int32_t>& second : {y.view(), y_turned.view().permute({1, 0})}) {
    const auto got = reduce(Hash(), zip(x, second), {.dims = {1}, .init = init}).to_vector();
    for (int r = 0; r < rows; ++r) {
      Hash::Total wanted = init;
      for (int i = r * length; i < (r + 1) * length; ++i)
        wanted = Hash().combine(wanted, Hash().map(xs[i], ys[i]));
      EXPECT_EQ(got[r].half, 7);
      EXPECT_EQ(got[r].local, wanted.local);
      EXPECT_EQ(got[r].global[8], wanted.global[8]);
    }
  }
}

TEST_P(Custom, KeepsRunningTotalsShort) {
  const int n = device().info().emulated ? 100'000 : 3'000'000;
  const auto tenths = device().upload(std::vector(2 * n, 0.1F));
  EXPECT_NEAR(reduce(Add(), tenths).item(), 0.2 * n, 2e-6 * n);
  for (const float total :
       reduce(Add(), tenths.view().restride({n, 2}, {2, 1}), {.dims = {0}}).to_vector()) {
    EXPECT_NEAR(total, 0.1 * n, 1e-6 * n);
  }
}

TEST_P(Custom, HasEveryFunctionOfTheSubset) {
  const auto numbers = device().upload(std::vector{2.25F, INFINITY, NAN});
  EXPECT_NEAR(reduce(Functions(), numbers).item(), 11000 + 2.25 + 2 + 3 + 1.5 + 0.5 + 2.25 + 2.25,
              1e-6);
}

TEST_P(Custom, ConvertsAMappedNumberToWhatTheOperatorTakes) {
  EXPECT_EQ(
      reduce(CountLarge(), device().upload(std::vector{1.F, 0.F, 2.F}), {.init = 0.5F}).item(),
      2.5F);
}

TEST_P(Custom, PreparedKeepsItsOwnInit) {
  auto numbers = device().upload(std::vector{1.F, 2.F});
  const PreparedCall step =
      prepare_reduce(Add(), numbers.view().restride({}, {}), numbers, {.init = 10});
  step();
  step();
  EXPECT_EQ(numbers.to_vector(), (std::vector{25.F, 2.F}));
}

FLIPFOLD_TEST_ON_EITHER(Custom);
INSTANTIATE_TEST_SUITE_P(OnCpu, Custom, ::testing::Values("cpu"));

using CustomOnDevice = testing::OnEither;

TEST_P(CustomOnDevice, TakesAStructThatDoesNotFitLocalMemoryOnceForEachThread) {
  std::vector<Wide::Row> rows(300);
  for (std::uint32_t i = 0; i < rows.size(); ++i) rows[i].x[0] = rows[i].x[249] = i + 1;
  const Device small = device_with([](auto& traits) { traits.local_bytes = 20'000; });
  const Wide::Row ends =
      reduce(Wide(), small.upload(rows), {.items_per_thread = 8, .block_size = 64});
  EXPECT_EQ(ends.x[0], 1U);
  EXPECT_EQ(ends.x[249], 300U);
}

TEST_P(CustomOnDevice, RefusesWhatItWouldMisread) {
  const auto floats = device().upload(std::vector(3, 1.F));
  EXPECT_HAS(
      refusal<Unsupported>([&] { (void)reduce(Packed(), device().allocate<Packed::Pair>({3})); }),
      "Packed has a type whose size or alignment");
  EXPECT_HAS(
      refusal<Unsupported>([&] { (void)reduce(TooWide(), device().allocate<TooWide::Row>({3})); }),
      "1028 bytes");
  EXPECT_HAS(refusal([&] { (void)reduce(NotFixed(), floats); }), "NotFixed has `char`");
  EXPECT_HAS(refusal<Unsupported>([&] { (void)reduce(reduction(std::plus()), floats); }),
             "only on cpu");
  const auto there = device().allocate<std::uint16_t>({1});
  const std::vector here{1};
  EXPECT_HAS(refusal([&] { (void)reduce(Hash(), zip(there, here)); }), "one device");
  const Device single = device_with([](auto& traits) { traits.info.has_f64 = false; });
  EXPECT_HAS(refusal<Unsupported>([&] { (void)reduce(Functions(), single.allocate<float>({3})); }),
             "uses double");
  EXPECT_HAS(refusal<Unsupported>([&] { (void)reduce(CountLarge(), single.allocate<float>({3})); }),
             "a literal");
}

TEST_P(CustomOnDevice, QuotesTheUsersTextInACompileError) {
  const std::string message =
      refusal<DeviceError>([&] { (void)reduce(NotC(), device().allocate<float>({3})); });
  EXPECT_HAS(message, "   5 | return std::max(a, b);");
  EXPECT_EQ(message.find("ff_user"), std::string::npos) << message;
  EXPECT_TRUE(message.find("NotC:5") != std::string::npos ||
              message.find("NotC(5)") != std::string::npos)
      << message;
}

TEST_P(CustomOnDevice, CompilesAndAllocatesOnlyTheFirstTime) {
  const auto spy = std::make_shared<testing::SpyDriver>(driver());
  const Device spied = testing::SpyDriver::device(spy);
  const auto ones = spied.upload(std::vector(70'000, 1.F));
  auto total = spied.allocate<float>({});
  reduce(Add(), total, ones, {.init = 1});
  const auto before = std::tuple(spy->compiles, spy->allocated, spy->waits);
  reduce(Add(), total, ones, {.init = 2});
  EXPECT_EQ(std::tuple(spy->compiles, spy->allocated, spy->waits), before);
  EXPECT_EQ(total.item(), 70'002);
}

FLIPFOLD_TEST_ON_EITHER(CustomOnDevice);

TEST(Lambdas, JoinStringsInOrderOnSeveralThreads) {
  std::vector<std::string> numbers;
  std::array<std::string, 2> wanted{">", ">"};
  for (int i = 0; i < 100'000; ++i) wanted[i % 2] += numbers.emplace_back(std::to_string(i));
  const auto join = reduction(std::plus<std::string>());
  const CustomOptions<std::string> options{.dims = {0}, .init = ">", .threads = 3};
  EXPECT_TRUE(reduce(join, view(numbers, {50'000, 2}), options).to_vector() ==
              std::vector(wanted.begin(), wanted.end()));
  std::array<std::string, 2> got;
  reduce(join, got, view(numbers, {50'000, 2}), options);
  EXPECT_TRUE(got == wanted);
  EXPECT_HAS(refusal([&] { reduce(join, numbers, numbers, {.dims = {}}); }), "overlaps");
  static_assert(!Input<std::vector<std::string>> &&
                !std::is_convertible_v<View<std::string>, AnyView>);
}

TEST(Lambdas, NeedNoDefaultConstructor) {
  struct Ends {
    explicit Ends(int x) : first(x), last(x) {}
    int first;
    int last;
  };
  const auto ends = reduction([](int x) { return Ends(x); },
                              [](Ends a, const Ends& b) {
                                a.last = b.last;
                                return a;
                              });
  const Ends found = reduce(ends, std::vector{4, 5, 6});
  EXPECT_EQ(std::pair(found.first, found.last), std::pair(4, 6));
  const std::array low{1, 2};
  const std::array high{1.5, 2.5};
  EXPECT_TRUE(
      reduce(commutative_reduction(std::less(), std::logical_and()), zip(low, high)).item());
}

TEST(Lambdas, OnWiderNumbersWidenTheElements) {
  const std::vector<std::uint8_t> bytes{200, 100};
  EXPECT_EQ(reduce(reduction([](std::int64_t a, std::int64_t b) { return a * b; }), bytes).item(),
            20'000);
  EXPECT_EQ(reduce(reduction(std::plus()), bytes).item(), 300);
}

// Numbers have loops of their own, which each start at some length and count of rows.
TEST(Lambdas, OnNumbersTakeEachTermOnceAndInOrder) {
  const auto dot = commutative_reduction(std::multiplies<std::uint32_t>(), std::plus());
  const auto last_nonzero =
      reduction([](std::uint32_t a, std::uint32_t b) { return b != 0 ? b : a; });
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): so that runs repeat
  for (const std::int64_t rows : {1, 3, 16, 37, 601, 4100}) {
    for (const std::int64_t length : {1, 2, 3, 4, 5, 16, 17, 63, 83, 150, 257, 2048, 2121}) {
      if (rows * length > 300'000) continue;
      std::vector<std::uint32_t> x(rows * length);
      std::vector<std::uint32_t> y(x.size());
      std::ranges::generate(x, [&] { return random() % 2 * random(); });
      std::ranges::generate(y, std::ref(random));
      for (const int dim : {0, 1}) {
        std::vector<std::uint32_t> dots(dim == 0 ? length : rows);
        std::vector<std::uint32_t> lasts(dots.size());
        for (std::int64_t i = 0; i < rows * length; ++i) {
          const std::int64_t output = dim == 0 ? i % length : i / length;
          dots[output] += x[i] * y[i];
          if (x[i] != 0) lasts[output] = x[i];
        }
        const auto table = view(x, {rows, length});
        SCOPED_TRACE(to_string(table.shape()) + " along " + std::to_string(dim));
        EXPECT_EQ(reduce(dot, zip(table, view(y, {rows, length})), {.dims = {dim}}).to_vector(),
                  dots);
        EXPECT_EQ(reduce(last_nonzero, table, {.dims = {dim}}).to_vector(), lasts);
      }
    }
  }
}

TEST(Lambdas, PassOnWhatTheyThrow) {
  const auto throws = reduction([](int, int) -> int { throw std::domain_error("mine"); });
  EXPECT_THROW((void)reduce(throws, std::vector(1'000'000, 1), {.threads = 2}), std::domain_error);
}

TEST(CustomArguments, AreChecked) {
  std::vector<float> floats(6);
  const auto call = [](const auto& source) {
    return refusal([&] { (void)reduce(Add(), source); });
  };
  EXPECT_HAS(call(std::vector{1, 2}), "source has type i32, but this reduction needs f32");
  EXPECT_HAS(call(std::vector<float>()), "without an init");
  EXPECT_HAS(refusal([&] { reduce(Add(), floats, floats); }), "destination has shape [6]");
  const std::vector<std::uint16_t> two(2);
  const std::vector three{1, 2, 3};
  EXPECT_HAS(refusal([&] { (void)reduce(Hash(), zip(two, three)); }),
             "second source has shape [3]");
  std::vector<Wide::Row> rows(2);
  EXPECT_HAS(refusal([&] {
               (void)reduce(Wide(), view(rows).reinterpret({Element::of<Wide::Row>(), {1}}, 2));
             }),
             "misaligned");
}

}  // namespace
}  // namespace flipfold
