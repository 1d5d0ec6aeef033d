#include "targets/ceiling/ceiling.hpp"

#include <gtest/gtest.h>

#include <cstring>

#include "testing/devices.hpp"

namespace flipfold::conformance {
namespace {

TEST(CpuCeiling, ReadsEveryByteInEachOfItsWays) {
  for (const std::int64_t read : {1, 777, 70'001, 9'000'001}) {
    for (const std::int64_t written : {std::int64_t{0}, read / 5, read * 2 / 3, read, 3 * read}) {
      const auto ceiling = make_cpu_ceiling({read, written, written == 0}, {}, 3);
      for (int way = 0; way < ceiling->ways(); ++way)
        EXPECT_TRUE(ceiling->reads_everything(way)) << read << " " << written << " " << way;
    }
  }
}

TEST(CpuCeiling, WritesEveryByteInEachOfItsWays) {
  constexpr std::int64_t read = 9'000'192;
  auto source = Device::cpu().allocate<std::byte>({read});
  std::fill_n(source.data(), read, std::byte{0});
  for (const std::int64_t chunks : {1, 5000, 20'001, 35'157, 80'000}) {
    const std::int64_t written = chunks * Ceiling::chunk;
    auto destination = Device::cpu().allocate<std::byte>({written});
    const auto ceiling = make_cpu_ceiling({read, written, false}, {&source, &destination}, 3);
    for (int way = 0; way < ceiling->ways(); ++way) {
      std::fill_n(destination.data(), written, std::byte{1});
      ceiling->run(way);
      EXPECT_EQ(std::memcmp(destination.data(), std::vector<char>(written).data(), written), 0)
          << chunks << " " << way;
    }
  }
}

using GpuCeiling = testing::OnEither;

TEST_P(GpuCeiling, ReadsEveryByteInEachOfItsWays) {
  const Device gpu =
      device_with([](auto& traits) { traits.defaults = detail::device::gpu_defaults; });
  CeilingKernels kernels;
  for (const Traffic traffic :
       {Traffic{1'000'000, 250'000, false}, Traffic{70'000, 70'000, true}}) {
    const std::unique_ptr<Ceiling> ceiling = make_device_ceiling(gpu, traffic, {}, kernels);
    ASSERT_GT(ceiling->ways(), 1);
    for (int way = 0; way < ceiling->ways(); ++way)
      EXPECT_TRUE(ceiling->reads_everything(way)) << way;
  }
}
FLIPFOLD_TEST_ON_EITHER(GpuCeiling);

}  // namespace
}  // namespace flipfold::conformance
