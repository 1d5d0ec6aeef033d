// The typed surface of the API. What the operations compute is for the properties to check.
#include <gtest/gtest.h>

#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/refusal.hpp"

namespace flipfold {
namespace {

using testing::refusal;

TEST(Reduce, ReturnsTheContractsTypes) {
  const std::vector<std::uint8_t> bytes{200, 100, 0};
  static_assert(std::is_same_v<decltype(sum(bytes)), Result<std::uint64_t>>);
  static_assert(std::is_same_v<decltype(mean(bytes)), Result<double>>);
  static_assert(std::is_same_v<decltype(max(bytes)), Result<std::uint8_t>>);
  static_assert(std::is_same_v<decltype(all(bytes)), Result<bool>>);
  EXPECT_EQ(sum(bytes).item(), 300U);
  EXPECT_EQ(sum.as<std::uint8_t>(bytes).item(), 44);
  EXPECT_EQ(argmin(bytes).item(), 2);
  EXPECT_EQ(minmax(bytes).to_vector(), (std::vector<std::uint8_t>{0, 200}));
  EXPECT_EQ(any(view(bytes, {3, 1}), {.dims = {1}}).to_vector(), (std::vector{true, true, false}));
  const double as_value = mean(bytes);
  EXPECT_EQ(as_value, 100);
}

TEST(Reduce, TellsOmittedDimsFromEmptyOnes) {
  const std::vector numbers{1, 2, 3, 4};
  EXPECT_EQ(sum(view(numbers, {2, 2})).shape(), Shape());
  EXPECT_EQ(sum(view(numbers, {2, 2}), {.dims = {}}).shape(), Shape(2, 2));
  EXPECT_EQ(sum(view(numbers, {2, 2}), {.dims = std::vector<int>{}}).shape(), Shape(2, 2));
  EXPECT_EQ(sum(view(numbers, {2, 2}), {.dims = {0}}).to_vector(),
            (std::vector<std::int64_t>{4, 6}));
}

TEST(Reduce, TakesItsOperatorAndTypeAtRunTime) {
  const std::vector numbers{1.5F, 2.0F};
  const AnyConstView erased = view(numbers);
  const AnyArray result = reduce(Op::prod, erased, {.keepdims = true, .dtype = DType::f64});
  EXPECT_EQ(result.view().as<double>()(0), 3.0);
}

TEST(Errors, NameTheArgumentItsValueAndWhatIsAllowed) {
  std::vector<float> numbers(6);
  const View<float> matrix = view(numbers, {2, 3});
  std::vector<int> wrong(3);
  const auto of_sum = [&](const ReduceOptions& options) {
    return refusal([&] { (void)sum(AnyView(matrix), options); });
  };
  EXPECT_EQ(of_sum({.dims = {2}}), "dims names dim 2, but an array of rank 2 allows -2 to 1");
  EXPECT_EQ(of_sum({.dims = {1, -1}}), "dims [1,-1] names dim 1 twice; each may appear once");
  EXPECT_EQ(of_sum({.dtype = DType::f16}), "dtype is f16, but sum of f32 gives f32 or f64");
  EXPECT_EQ(of_sum({.init = 1e39}), "init is 1e+39, which the accumulator type f32 cannot hold");
  EXPECT_EQ(of_sum({.items_per_thread = 0}), "items_per_thread is 0, but must be from 1 to 1024");
  EXPECT_EQ(refusal([&] { sum(wrong, matrix, {.dims = {0}}); }),
            "destination type is i32, but sum of f32 gives f32 or f64");
  EXPECT_EQ(refusal([&] { reverse(matrix, {.dims = {1}, .range = {{1, 4}}}); }),
            "range is 1:4, but must satisfy 0 <= start <= stop <= 3");
  EXPECT_EQ(refusal([&] { (void)sum(matrix, {.dims = {0}}).item(); }),
            "array has shape [3], but only an array of one element converts to a value");
  EXPECT_THROW((void)sum(matrix, {.dtype = DType::f64}), InvalidArgument);
}

TEST(Device, SaysWhyItCannotBeOpened) {
  EXPECT_EQ(
      refusal<DeviceNotFound>([] { Device::open("gpu"); }),
      "device 'gpu' is unknown; use cpu, opencl, opencl:N, opencl:PART-OF-NAME, cuda or cuda:N");
  EXPECT_THROW(Device::open("opencl:99"), DeviceNotFound);
  EXPECT_EQ(Device::open("cpu"), Device::cpu());
  EXPECT_EQ(Device::list().devices.at(0).id, "cpu");
}

}  // namespace
}  // namespace flipfold
