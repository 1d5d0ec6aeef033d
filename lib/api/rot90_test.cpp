#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/refusal.hpp"

namespace flipfold {
namespace {

using Ints = std::vector<int>;

TEST(Rot90, TurnsCounterclockwiseAnyNumberOfTimes) {
  const Ints numbers{1, 2, 3, 4, 5, 6};
  const std::vector<Ints> turned{
      numbers, {3, 6, 2, 5, 1, 4}, {6, 5, 4, 3, 2, 1}, {4, 1, 5, 2, 6, 3}};
  for (int turns = -8; turns <= 8; ++turns) {
    const Array<int> result = rot90(view(numbers, {2, 3}), {.turns = turns});
    EXPECT_EQ(result.shape(), (turns % 2 == 0 ? Shape{2, 3} : Shape{3, 2}));
    EXPECT_EQ(result.to_vector(), turned[(turns + 8) % 4]) << turns;
  }
}

TEST(Rot90, TurnsFromTheFirstDimTowardsTheSecond) {
  Ints numbers(8);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto cube = view(numbers, {2, 2, 2});
  EXPECT_EQ(rot90(cube, {.dims = {1, 2}}).to_vector(), (Ints{1, 3, 0, 2, 5, 7, 4, 6}));
  EXPECT_EQ(rot90(cube, {.dims = {-1, 1}}).to_vector(), (Ints{2, 0, 3, 1, 6, 4, 7, 5}));
}

TEST(Rot90, MayWriteOverItsSource) {
  Ints numbers{1, 2, 3, 4, 5, 6};
  rot90(view(numbers, {3, 2}), view(numbers, {2, 3}));
  EXPECT_EQ(numbers, (Ints{3, 6, 2, 5, 1, 4}));
}

TEST(Rot90, NamesWhatIsWrong) {
  Ints numbers(6);
  const auto matrix = view(numbers, {2, 3});
  EXPECT_EQ(testing::refusal([&] { (void)rot90(matrix, {.dims = {1}}); }),
            "dims is [1], but a rotation needs exactly two");
  EXPECT_THROW((void)rot90(matrix, {.dims = {1, -1}}), InvalidArgument);
  EXPECT_THROW((void)rot90(numbers), InvalidArgument);
  EXPECT_THROW(rot90(matrix, matrix), InvalidArgument);
}

}  // namespace
}  // namespace flipfold
