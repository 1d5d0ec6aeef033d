// What parity checks and reports. Nothing here asserts on a time.
#include "parity/parity.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "parity/ceiling.hpp"
#include "peers/peers.hpp"
#include "testing/devices.hpp"

namespace flipfold::conformance {
namespace {

/// Sums rows of i32 on the host, and leaves out the last `Dropped` terms of each.
template <int Dropped>
std::unique_ptr<PeerCall> prepare_row_sums(const RowsProblem& problem) {
  struct Call : PeerCall {
    explicit Call(RowsProblem given) : p(std::move(given)) {}
    void run() override {
      for (std::int64_t row = 0; row < p.rows; ++row) {
        const int* const first = static_cast<const int*>(p.source) + row * p.length;
        static_cast<std::int64_t*>(p.destination)[row] =
            std::accumulate(first, first + p.length - Dropped, std::int64_t{0});
      }
    }
    RowsProblem p;
  };
  return problem.recipe == "sum i32 i64" ? std::make_unique<Call>(problem) : nullptr;
}

Comparison compared(const std::string& line) {
  DeviceTarget target("cpu", Device::cpu());
  const std::vector<Peer> peers{{"hasty", "1", prepare_row_sums<99>},
                                {"careful", "1", prepare_row_sums<0>}};
  return compare(target, line, make_memory(parse_case(line)), peers, true);
}

TEST(Parity, MarksAWrongPeerAndNeverTakesItForTheBest) {
  const Comparison comparison = compared("sum i32[3,5,20] dims=1,-1");
  ASSERT_EQ(comparison.peers.size(), 2U);
  EXPECT_FALSE(comparison.peers[0].timing.correct);
  EXPECT_EQ(comparison.best_peer(), &comparison.peers[1]);
  EXPECT_FALSE(comparison.is_wrong());
  const std::string table = summarise({comparison});
  EXPECT_NE(table.find("careful"), std::string::npos) << table;
  EXPECT_NE(table.find("hasty is WRONG"), std::string::npos) << table;
}

TEST(Parity, GivesAPeerOnlyDenseRows) {
  for (const char* const line :
       {"sum i32[3,100] dims=0", "sum i32[100] strides=2", "sum i32[100] init=1", "max i32[100]"}) {
    EXPECT_TRUE(compared(line).peers.empty()) << line;
  }
}

using GpuCeiling = testing::OnEither;

TEST_P(GpuCeiling, ReadsEveryByteInEachOfItsWays) {
  const Device gpu =
      device_with([](auto& traits) { traits.defaults = detail::device::gpu_defaults; });
  for (const Traffic traffic :
       {Traffic{1'000'000, 250'000, false}, Traffic{70'000, 70'000, true}}) {
    const std::unique_ptr<Ceiling> ceiling = make_device_ceiling(gpu, traffic);
    ASSERT_GT(ceiling->ways(), 1);
    for (int way = 0; way < ceiling->ways(); ++way)
      EXPECT_TRUE(ceiling->reads_everything(way)) << way;
  }
}
FLIPFOLD_TEST_ON_EITHER(GpuCeiling);

}  // namespace
}  // namespace flipfold::conformance
