// Counts, positions and offsets past 2^31 and 2^32 (view.size). Two need little memory: a broadcast
// view has many elements in few bytes, and the pages of a sparse one are never touched.
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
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

/// Every byte is read and written, in the largest buffer there is, up to a little over 4 GiB.
void expect_the_largest_dense_array(const Device& device) {
  std::optional<Array<std::uint8_t>> memory;
  for (std::int64_t size = four_gib; !memory; size /= 2) {
    for (const std::int64_t more : {1001, 0}) {
      try {
        if (!memory) memory = device.allocate<std::uint8_t>({size + more});
      } catch (const OutOfMemory&) {
        ASSERT_GT(size, 1 << 20);
      }
    }
  }
  const View<std::uint8_t> all = memory->view();
  const std::int64_t size = all.size();
  std::cout << "The array has " << size << " elements.\n";
  const auto set = [&](std::int64_t at, std::int64_t count, std::uint8_t value) {
    copy(all.slice(0, at, at + count), std::vector(count, value));
  };
  constexpr std::int64_t row = 1 << 20;
  set(0, row, 1);
  for (std::int64_t done = row; done < size; done *= 2)
    copy(all.slice(0, done, std::min(2 * done, size)),
         all.slice(0, 0, std::min(done, size - done)));
  set(5, 1, 9);
  set(size / 2 - 300, 1, 4);

  reverse(all);
  EXPECT_EQ(sum(all).item(), size + 8U + 3U);
  EXPECT_EQ(argmax(all).item(), size - 6);
  EXPECT_EQ(argmax(all.slice(0, 0, size - 6)).item(), size - 1 - (size / 2 - 300));
}

TEST(LargeOnCpu, Dense) { expect_the_largest_dense_array(Device::cpu()); }
TEST(LargeOnCpu, Counts) { expect_counts_past_32_bits(Device::cpu()); }
TEST(LargeOnCpu, Offsets) { expect_offsets_past_32_bits(Device::cpu()); }

using LargeOnOpenCl = testing::OnOpenCl;
TEST_F(LargeOnOpenCl, Dense) { expect_the_largest_dense_array(device()); }
TEST_F(LargeOnOpenCl, Counts) { expect_counts_past_32_bits(device()); }
TEST_F(LargeOnOpenCl, Offsets) { expect_offsets_past_32_bits(device()); }

// The emulator would take many minutes over the first two.
using LargeOnCuda = testing::OnCuda;
TEST_F(LargeOnCuda, Dense) { expect_the_largest_dense_array(device()); }
TEST_F(LargeOnCuda, Counts) { expect_counts_past_32_bits(device()); }
TEST_F(LargeOnCuda, Offsets) { expect_offsets_past_32_bits(device()); }

}  // namespace
}  // namespace flipfold
