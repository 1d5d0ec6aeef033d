// Counts, positions and offsets past 2^31 and 2^32 (view.size), with little memory: a broadcast
// view has many elements in few bytes, and the pages of a sparse one are never touched.
#include <gtest/gtest.h>

#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/devices.hpp"

namespace flipfold {
namespace {

constexpr std::int64_t four_gib = std::int64_t{1} << 32;

void expect_counts_past_32_bits(const Device& device) {
  constexpr std::int64_t length = 1 << 20;
  constexpr std::int64_t rows = four_gib / length + 1;
  Array<std::uint8_t> ones = device.upload(std::vector<std::uint8_t>(length, 1));
  EXPECT_EQ(count(ones.view().restride({rows, length}, {0, 1})).item(), rows * length);

  // Each row starts one byte later, so only the last element of all is the buffer's last.
  std::vector<std::uint8_t> needle(length + rows - 1);
  needle.back() = 1;
  Array<std::uint8_t> sliding = device.upload(needle);
  EXPECT_EQ(argmax(sliding.view().restride({rows, length}, {1, 1})).item(), rows * length - 1);
}

void expect_offsets_past_32_bits(const Device& device) {
  std::optional<Array<std::uint8_t>> memory;
  try {
    memory = device.allocate<std::uint8_t>({four_gib + 64});
  } catch (const OutOfMemory& error) {
    GTEST_SKIP() << error.what();
  }
  const View<std::uint8_t> sparse = memory->view().restride({3, 2}, {four_gib / 2 + 1, 1});
  const std::vector<std::uint8_t> numbers{1, 2, 3, 4, 5, 6};
  copy(sparse, view(numbers, {3, 2}));
  reverse(sparse);
  EXPECT_EQ(sum(sparse, {.dims = {1}}).to_vector(), (std::vector<std::uint64_t>{11, 7, 3}));
  EXPECT_EQ(max(memory->view().slice(0, four_gib + 2, four_gib + 4)).item(), 2);
}

TEST(LargeOnCpu, Counts) { expect_counts_past_32_bits(Device::cpu()); }
TEST(LargeOnCpu, Offsets) { expect_offsets_past_32_bits(Device::cpu()); }

using LargeOnOpenCl = testing::OnOpenCl;
TEST_F(LargeOnOpenCl, Counts) { expect_counts_past_32_bits(device()); }
TEST_F(LargeOnOpenCl, Offsets) { expect_offsets_past_32_bits(device()); }

// The stand-in would take many minutes over the counts.
using LargeOnCuda = testing::OnCuda;
TEST_F(LargeOnCuda, Counts) { expect_counts_past_32_bits(device()); }
TEST_F(LargeOnCuda, Offsets) { expect_offsets_past_32_bits(device()); }

}  // namespace
}  // namespace flipfold
