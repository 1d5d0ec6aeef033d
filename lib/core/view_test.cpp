#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/refusal.hpp"

namespace flipfold {
namespace {

using testing::refusal;

template <class X>
concept Reversible = requires(X x) { reverse(x); };
static_assert(Reversible<View<int>> && Reversible<std::vector<int>&> && Reversible<std::span<int>>);
static_assert(!Reversible<View<const int>> && !Reversible<const std::vector<int>&> &&
              !Reversible<const Array<int>&> && !Reversible<AnyConstView>);
static_assert(std::is_convertible_v<View<int>, AnyConstView> &&
              !std::is_convertible_v<View<const int>, View<int>> &&
              !std::is_convertible_v<View<const int>, AnyView>);

std::vector<int> counting(int count) {
  std::vector<int> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<int> elements(const View<const int>& view) {
  return Device::cpu().upload(view).to_vector();
}

TEST(View, OfACArrayMustStayWithinIt) {
  float six[6] = {};  // NOLINT(*-c-arrays)
  EXPECT_EQ(view(six, {2, 3}).size(), 6);
  EXPECT_EQ(view(six, {2, 2}).size(), 4);
  EXPECT_THROW(view(six, {4, 4}), InvalidArgument);
  EXPECT_THROW(view(six, {2}, {6}), InvalidArgument);
  EXPECT_THROW(view(six, {2}, {-1}), InvalidArgument);
  EXPECT_THROW(pitched_view(six, {2, 3}, 16), InvalidArgument);
}

/// Like a std::mdspan of every second element, from the fourth on.
struct OffsetSpan {
  static constexpr std::size_t rank() { return 1; }
  static auto mapping() {
    return [](int i) { return 3 + 2 * i; };
  }
  static int extent(std::size_t /*dim*/) { return 2; }
  static int stride(std::size_t /*dim*/) { return 2; }
  const int* data_handle() const { return handle; }

  const int* handle;
};

TEST(View, OfAnMdspanStartsWhereItsMappingDoes) {
  const std::array numbers{0, 1, 2, 3, 4, 5};
  EXPECT_EQ(sum(OffsetSpan{numbers.data()}).item(), 3 + 5);
}

TEST(View, SlicesAndPermutesWithoutCopying) {
  std::vector<int> numbers = counting(12);
  const View<int> matrix = view(numbers, {3, 4});
  EXPECT_EQ(elements(matrix.slice(1, 1, 4, 2)), (std::vector{1, 3, 5, 7, 9, 11}));
  EXPECT_EQ(elements(matrix.slice(-1, 0, 4, -3).slice(0, 0, 1)), (std::vector{3, 0}));
  EXPECT_EQ(elements(matrix.permute({1, 0}).slice(0, 1, 2)), (std::vector{1, 5, 9}));
  EXPECT_EQ(elements(matrix.restride({3}, {5}, 1)), (std::vector{1, 6, 11}));
  EXPECT_EQ(matrix.slice(0, 3, 3).size(), 0);
  EXPECT_EQ(&matrix(2, 1), &numbers[9]);
}

TEST(View, TakesAPitchThatIsNoMultipleOfTheElement) {
  using Pixel = std::array<char, 3>;
  std::string rows = "abcdef..ghijkl..";
  reverse(pitched_view(reinterpret_cast<Pixel*>(rows.data()), {2, 2}, 8), {.dims = {1}});
  EXPECT_EQ(rows, "defabc..jklghi..");
}

TEST(View, RefusesWhatCannotBeAnArray) {
  std::vector<int> numbers(6);
  int* const data = numbers.data();
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  EXPECT_EQ(refusal([&] { view(data, {2, -3}); }), "shape [2,-3] has a negative extent");
  EXPECT_EQ(refusal([&] { view(data, {2, 3}, {1}); }),
            "strides [1] must have one entry for each dim of shape [2,3]");
  EXPECT_EQ(refusal([&] { view(numbers, {2, 4}); }),
            "shape [2,4] has 8 elements, but the container has 6");
  EXPECT_EQ(refusal([&] { view(static_cast<int*>(nullptr), {1}); }),
            "data is null, but shape [1] has elements");
  EXPECT_EQ(refusal([&] { pitched_view(data, {2, 3}, 8); }),
            "pitch is 8 bytes, but a row of shape [2,3] takes at least 12");
  EXPECT_THROW(pitched_view(data, {2, 3}, 13), InvalidArgument);
  EXPECT_THROW(view(numbers).reinterpret(Layout(DType::i32, {1}), 2), InvalidArgument);
  EXPECT_THROW(view(data, {huge, huge}, {0, 0}), InvalidArgument);
  EXPECT_THROW(view(data, {huge}, {huge}), InvalidArgument);
  EXPECT_THROW(view(data, {2}, {INT64_MIN}), InvalidArgument);
  EXPECT_THROW(view(data, std::vector(33, 1)), InvalidArgument);
  EXPECT_THROW(view(numbers)(6), InvalidArgument);
  EXPECT_THROW(AnyView(view(numbers)).as<float>(), InvalidArgument);
}

TEST(View, StaysInsideItsArray) {
  Array<int> array = Device::cpu().allocate<int>({4});
  EXPECT_EQ(refusal([&] { array.view().restride({3}, {2}); }),
            "view reaches bytes 0 to 20, outside its buffer of 16");
  EXPECT_THROW(array.view().restride({2}, {-1}), InvalidArgument);
}

/// Every finite value converts back to itself, and the point between two goes to the even one.
template <class Half>
void expect_rounds_to_nearest_even(std::uint16_t infinity) {
  for (std::uint16_t bits = 0; bits < infinity; ++bits) {
    const auto next = static_cast<std::uint16_t>(bits + 1);
    const float low = std::bit_cast<Half>(bits);
    const float gap = next == infinity
                          ? low - std::bit_cast<Half>(static_cast<std::uint16_t>(bits - 1))
                          : std::bit_cast<Half>(next) - low;
    const float middle = low + gap / 2;
    ASSERT_EQ(Half(-low).bits, bits | 0x8000);
    ASSERT_EQ(Half(std::nextafter(middle, 0.0F)).bits, bits);
    ASSERT_EQ(Half(middle).bits, bits % 2 == 0 ? bits : next);
    ASSERT_EQ(Half(std::nextafter(middle, INFINITY)).bits, next);
  }
  EXPECT_TRUE(std::isnan(static_cast<float>(Half(std::bit_cast<float>(0x7f800001U)))));
}

TEST(Float16, RoundsToNearestEven) {
  expect_rounds_to_nearest_even<Float16>(0x7c00);
  expect_rounds_to_nearest_even<BFloat16>(0x7f80);
}

}  // namespace
}  // namespace flipfold
