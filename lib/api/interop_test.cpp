// Views of other libraries' arrays.
#include <gtest/gtest.h>

#include <array>
#include <span>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/dl_tensor.hpp"
#include "testing/refusal.hpp"

namespace flipfold {
namespace {

using testing::refusal;

template <class T, std::size_t Rank, class Reference = T&>
struct Mdspan {
  using reference = Reference;  // NOLINT(readability-identifier-naming): the standard's

  static constexpr std::size_t rank() { return Rank; }
  T* const& data_handle() const { return first; }
  int extent(std::size_t d) const { return extents.at(d); }
  int stride(std::size_t d) const {
    static_assert(Rank > 0);
    return strides.at(d);
  }
  bool is_strided() const { return strided; }

  T* first;
  std::array<int, Rank> extents = {};
  std::array<int, Rank> strides = {};
  bool strided = true;
};

static_assert(Output<Mdspan<int, 2>> && Output<const Mdspan<int, 2>> && Output<std::span<int>>);
static_assert(Input<Mdspan<const int, 2>> && !Output<Mdspan<const int, 2>>);
static_assert(!Viewable<Mdspan<int, 2, int>>, "an accessor that returns values may scale them");

class Interop : public ::testing::Test {
 protected:
  std::vector<int> numbers{1, 2, 3, 4, 5, 6};
  std::array<std::int64_t, 2> shape{2, 3};
  testing::DlTensor tensor{numbers.data(), {1, 0}, 2, {0, 32, 1}, shape.data(), nullptr, 0};

  std::vector<std::int64_t> row_sums(const auto& source) {
    return sum.as<std::int64_t>(source, {.dims = {1}}).to_vector();
  }
  using Sums = std::vector<std::int64_t>;
};

TEST_F(Interop, TakesAnMdspanWithItsStrides) {
  const Mdspan<int, 2> column_major{numbers.data(), {2, 3}, {1, 2}};
  EXPECT_EQ(row_sums(column_major), (Sums{9, 12}));
  reverse(column_major, {.dims = {0}});
  EXPECT_EQ(numbers, (std::vector{2, 1, 4, 3, 6, 5}));
  EXPECT_EQ(max(Mdspan<int, 0>{&numbers[2]}).item(), 4);
  EXPECT_EQ(refusal([&] { view(Mdspan<int, 1>{numbers.data(), {2}, {1}, false}); }),
            "mdspan has a layout that strides cannot describe");
}

TEST_F(Interop, TakesATensorWithOrWithoutStrides) {
  EXPECT_EQ(row_sums(tensor), (Sums{6, 15}));
  std::array<std::int64_t, 2> strides{-1, 2};
  tensor.strides = strides.data();
  tensor.byte_offset = 4;
  EXPECT_EQ(row_sums(tensor), (Sums{12, 9}));
  reverse(tensor, {.dims = {1}});
  EXPECT_EQ(numbers, (std::vector{5, 6, 3, 4, 1, 2}));
}

TEST_F(Interop, KnowsATensorsTypeAndTakesItsLanesAsADim) {
  shape = {1, 1};
  const auto type_of = [&](std::uint8_t code, std::uint8_t bits) {
    tensor.dtype = {code, bits, 1};
    return to_string(view(tensor).layout().element());
  };
  EXPECT_EQ((std::vector{type_of(0, 8), type_of(1, 16), type_of(2, 16), type_of(2, 32),
                         type_of(4, 16), type_of(5, 64), type_of(6, 8), type_of(10, 8)}),
            (std::vector<std::string>{"i8", "u16", "f16", "f32", "bf16", "c64", "bool", "bytes1"}));
  EXPECT_THROW(type_of(17, 4), InvalidArgument);
  shape = {3, 1};
  tensor.ndim = 1;
  tensor.dtype = {0, 32, 2};
  EXPECT_EQ(row_sums(tensor), (Sums{3, 7, 11}));
}

TEST_F(Interop, NeverWritesAReadOnlyTensor) {
  testing::DlVersionedTensor managed{{1, 1}, 1, tensor};
  static_assert(!Output<const testing::DlVersionedTensor>);
  EXPECT_EQ(row_sums(managed), (Sums{6, 15}));
  EXPECT_NE(refusal([&] { reverse(managed); }).find("read-only"), std::string::npos);
  managed.flags = 0;
  reverse(managed);
  EXPECT_EQ(numbers.front(), 6);
  managed.version.major = 2;
  EXPECT_EQ(refusal([&] { view(managed); }),
            "tensor has DLPack version 2, and flipfold knows version 1");
}

TEST_F(Interop, RefusesATensorThatItCannotAddress) {
  shape = {1LL << 40, 1LL << 40};
  EXPECT_THROW(view(tensor), InvalidArgument);
  shape = {2, 3};
  tensor.device.device_type = 4;
  EXPECT_NE(refusal([&] { view(tensor); }).find("opencl::view"), std::string::npos);
  tensor.device.device_type = 8;
  EXPECT_THROW(view(tensor), Unsupported);
}

}  // namespace
}  // namespace flipfold
