// What a host program may have done before it calls: changed its floating-point mode, made a small
// stack, or forked.
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/mman.h>

#include <cfenv>
#include <numeric>
#include <vector>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "flipfold/flipfold.hpp"
#include "testing/child_process.hpp"
#include "testing/devices.hpp"
#include "testing/refusal.hpp"

namespace flipfold {
namespace {

// clang-format off
FLIPFOLD_COMMUTATIVE_REDUCTION(Add, float combine(float a, float b) { return a + b; });
// clang-format on

class Host : public testing::OnEither {
 protected:
  /// With no kernels yet, so that a call compiles.
  Device fresh() const {
    return GetParam() == "cpu" ? device() : device_with([](auto&) {});
  }
};

void set_hostile_arithmetic() {
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | 0x8040);  // Subnormals are zero, as inputs and as results.
#endif
}

TEST_P(Host, GetsTheSameBitsInAnyFloatingPointModeAndKeepsItsOwn) {
  std::vector<float> terms(1 << 18);
  for (std::size_t i = 0; i < terms.size(); ++i)
    terms[i] = i < 1000 ? 1e-40F : i < 2000 ? 3e38F : 0.1F;
  const float tiny = terms[0];
  const auto results = [&](const Device& on) {
    const Array<float> rows = on.upload(view(terms, {1024, 256}));
    return std::vector{sum(rows, {.dims = {1}, .init = tiny, .threads = 2}).to_vector(),
                       reduce(Add{}, rows, {.dims = {1}, .threads = 2}).to_vector()};
  };
  const auto expected = results(device());
  const Device compiling = fresh();
  set_hostile_arithmetic();
  const int traps = fegetexcept();
  const auto got = results(compiling);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  EXPECT_EQ(fegetexcept(), traps);
  EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_OVERFLOW), 0);
  std::fesetenv(FE_DFL_ENV);
  EXPECT_EQ(got, expected);
}

void run_with_stack(std::size_t bytes, std::function<void()> work) {
  constexpr std::size_t guard = 1 << 20;  // Too wide for any frame to step over.
  auto* const low = static_cast<std::byte*>(
      mmap(nullptr, guard + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(low + guard, bytes, PROT_READ | PROT_WRITE);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, low + guard, bytes);
  const auto start = [](void* given) -> void* {
    (*static_cast<std::function<void()>*>(given))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  munmap(low, guard + bytes);
}

TEST_P(Host, CanCallFromASmallStack) {
#ifdef __SANITIZE_ADDRESS__
  constexpr std::size_t stack_bytes = 1 << 20;  // Its frames are many times as large.
#else
  constexpr std::size_t stack_bytes = 56 << 10;
#endif
  const Device on = fresh();
  std::vector<float> numbers(GetParam() == "cpu" ? 3 << 20 : 3 << 10);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const auto count = std::ssize(numbers);
  Array<float> array = on.upload(numbers);
  const auto all = array.view();
  const auto table = all.restride({count / 1024, 1024}, {1024, 1});
  // The emulator runs its kernels on the stack of whoever waits for them.
  run_with_stack(device().info().emulated ? 1 << 20 : stack_bytes, [&] {
    for (int twice = 0; twice < 2; ++twice) prepare_reverse(all, all)();
    EXPECT_EQ(argmax(reversed(table.permute({1, 0}))).item(), 0);
    EXPECT_EQ(sum(table, {.dims = {0}, .exact = true}).size(), 1024);
    EXPECT_EQ(reduce(Add{}, all.slice(0, 0, 5)).item(), 10);
    EXPECT_NE(explain_reverse(all.slice(0, 1, 9), all.slice(0, 0, 8)), "");
    EXPECT_THROW(reverse(all, {.dims = {1}}), InvalidArgument);
    EXPECT_EQ(array.to_vector(), numbers);
  });
}

FLIPFOLD_TEST_ON_EITHER(Host);
INSTANTIATE_TEST_SUITE_P(OnCpu, Host, ::testing::Values("cpu"));

using Forked = testing::OnEither;

TEST_P(Forked, ChildIsToldWhyItHasNoDeviceAndCanLetItsArraysGo) {
  std::optional<Array<int>> ones = device().upload(std::vector(1000, 1));
  std::optional<PreparedCall> prepared = prepare_reverse(*ones, *ones);
  EXPECT_TRUE(testing::holds_after_fork([&] {
    const auto names_fork = [](const auto& call) {
      return testing::refusal<Error>(call).find("fork") != std::string::npos;
    };
    const bool told = names_fork([&] { reverse(*ones); }) && names_fork(*prepared) &&
                      names_fork([&] { ones->to_vector(); }) &&
                      names_fork([&] { device().allocate<int>({1}); }) &&
                      names_fork([&] { device().synchronize(); }) &&
                      names_fork([&] { Device::open(GetParam()); });
    prepared.reset();
    ones.reset();
    return told && sum(std::vector(3, 1)).item() == 3;
  }));
  EXPECT_EQ(sum(*ones).item(), 1000);
}

FLIPFOLD_TEST_ON_EITHER(Forked);

}  // namespace
}  // namespace flipfold
