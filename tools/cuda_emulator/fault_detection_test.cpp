// The emulator fails the real kernels once a fault is planted in them, and keeps CUDA's limits.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/devices.hpp"
#include "testing/refusal.hpp"
#include "testing/spy_driver.hpp"

namespace flipfold {
namespace {

class FaultDetection : public testing::OnCuda {
 protected:
  /// What goes wrong in sums down dense and strided columns, and in one of everything from an
  /// unaligned element, if the `nth` `right` in the kernel's text is `wrong`.
  std::string fault(const std::string& right, const std::string& wrong, int nth = 0) const {
    const auto spy = std::make_shared<testing::SpyDriver>(driver());
    spy->edit = [&](std::string text) {
      std::size_t at = text.find(right);
      for (int i = 0; i < nth; ++i) at = text.find(right, at + 1);
      return text.replace(at, right.size(), wrong);
    };
    const Array<int> ones = testing::SpyDriver::device(spy).upload(std::vector(401, 1));
    return testing::refusal<DeviceError>([&] {
      EXPECT_EQ(sum(ones.view().slice(0, 1, 401), {.items_per_thread = 4, .block_size = 48}).item(),
                400);
      const ReduceOptions down{.dims = {0}, .items_per_thread = 2, .block_size = 48};
      EXPECT_EQ(sum(ones.view().restride({25, 16}, {16, 1}), down).to_vector(),
                std::vector<std::int64_t>(16, 25));
      EXPECT_EQ(sum(ones.view().restride({50, 2}, {8, 3}), down).to_vector(),
                std::vector<std::int64_t>(2, 50));
    });
  }

  /// What goes wrong in a launch of a kernel with this body.
  std::string fault_in(const std::string& body, std::int64_t grid, int block,
                       int bounds = 1024) const {
    return testing::refusal<DeviceError>([&] {
      const auto buffer = driver()->allocate(64);
      const auto kernel =
          driver()->compile("extern \"C\" __global__ __launch_bounds__(" + std::to_string(bounds) +
                            ") void run(int* out, int*, long) {" + body + "}");
      const std::array<std::byte, 8> unused{};
      driver()->launch(*kernel, {grid, block, buffer->memory, buffer->memory, unused}, {});
      driver()->synchronize();
    });
  }
};

#define EXPECT_SAYS(message, part)                                            \
  if (const std::string said = message; said.find(part) == std::string::npos) \
  ADD_FAILURE() << "no '" << (part) << "' in: " << said

TEST_F(FaultDetection, PassesTheKernelsAsTheyAre) {
  EXPECT_SAYS(fault("WARP", "WARP"), "nothing was thrown");
}

TEST_F(FaultDetection, FailsADroppedBarrier) {
  EXPECT_SAYS(fault("FLIPFOLD_BARRIER();", "", 0), "no barrier");
  EXPECT_SAYS(fault("FLIPFOLD_BARRIER();", "", 1), "no barrier");
  EXPECT_SAYS(fault("local_barrier();\n    const Index reach", "const Index reach"), "no barrier");
}

TEST_F(FaultDetection, FailsAWrongShuffleMask) {
  EXPECT_SAYS(fault("_sync(mask,", "_sync(0xffffffffu,"), "mask names lane 16");
  EXPECT_SAYS(fault("_sync(mask,", "_sync(0xffffu,"), "mask leaves out its caller");
}

TEST_F(FaultDetection, FailsAMisalignedWideLoad) {
  EXPECT_SAYS(fault("(a).source_offset", "(a).source_offset + (PACK == 4 ? 4 : 0)"),
              "CUDA_ERROR_MISALIGNED_ADDRESS, a load of 16 bytes");
}

TEST_F(FaultDetection, FailsATileThatIsReadBeforeItIsStagedOrFromPastItsArray) {
  const auto fault_in_tiles = [&](const std::string& right, const std::string& wrong) {
    const auto spy = std::make_shared<testing::SpyDriver>(driver());
    spy->edit = [&](std::string text) {
      return text.replace(text.find(right), right.size(), wrong);
    };
    const auto bytes = testing::SpyDriver::device(spy).upload(std::vector<char>(70'001, 1));
    return testing::refusal<DeviceError>([&] { (void)reversed(bytes).to_vector(); });
  };
  EXPECT_SAYS(fault_in_tiles("local_barrier();", "local_barrier();"), "nothing was thrown");
  EXPECT_SAYS(fault_in_tiles("local_barrier();", ""), "no barrier");
  EXPECT_SAYS(fault_in_tiles("t->high - 16", "t->high"), "outside the device's allocations");
}

TEST_F(FaultDetection, FailsAStrayAccessAndADivergentBarrier) {
  EXPECT_SAYS(fault_in("out[threadIdx.x] = 1;", 1, 16), "nothing was thrown");
  EXPECT_SAYS(fault_in("out[threadIdx.x] = 1;", 1, 17), "CUDA_ERROR_ILLEGAL_ADDRESS");
  EXPECT_SAYS(fault_in("if (threadIdx.x > 0) __syncthreads();", 1, 2), "others ended without");
}

TEST_F(FaultDetection, KeepsCudasLimits) {
  EXPECT_SAYS(fault_in("", 0, 1), "the grid is past");
  EXPECT_SAYS(fault_in("", 1LL << 31, 1), "the grid is past");
  EXPECT_SAYS(fault_in("", 1, 1025), "the block is past CUDA's limits");
  EXPECT_SAYS(fault_in("", 1, 65, 64), "launch bounds");
  const auto with_shared = [&](int bytes) {
    return fault_in("__shared__ volatile char s[" + std::to_string(bytes) + "]; s[0] = 1;", 1, 1);
  };
  EXPECT_SAYS(with_shared(48 << 10), "nothing was thrown");
  EXPECT_SAYS(with_shared((48 << 10) + 1), "the shared memory is past");
}

}  // namespace
}  // namespace flipfold
