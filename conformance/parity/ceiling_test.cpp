#include "parity/ceiling.hpp"

#include <gtest/gtest.h>

#include "testing/devices.hpp"

namespace flipfold::conformance {
namespace {

using GpuCeiling = testing::OnEither;

TEST_P(GpuCeiling, ReadsEveryByteInEachOfItsWays) {
  const Device gpu =
      device_with([](auto& traits) { traits.defaults = detail::device::gpu_defaults; });
  for (const Traffic traffic :
       {Traffic{1'000'000, 250'000, false}, Traffic{70'000, 70'000, true}}) {
    const std::unique_ptr<Ceiling> ceiling = make_device_ceiling(gpu, traffic, {});
    ASSERT_GT(ceiling->ways(), 1);
    for (int way = 0; way < ceiling->ways(); ++way)
      EXPECT_TRUE(ceiling->reads_everything(way)) << way;
  }
}
FLIPFOLD_TEST_ON_EITHER(GpuCeiling);

}  // namespace
}  // namespace flipfold::conformance
