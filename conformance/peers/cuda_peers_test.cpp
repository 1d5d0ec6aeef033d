// The module of CUB and Thrust. With no GPU it can be loaded and asked what it has.
#include <gtest/gtest.h>

#include <map>

#include "judge/judge.hpp"
#include "parity/parity.hpp"
#include "peers/peers.hpp"
#include "testing/devices.hpp"

namespace flipfold::conformance {
namespace {

TEST(CudaPeers, HaveEachWorkloadThatIsFlatAndEachRowSumAndMaximum) {
  const std::vector<Peer> peers = load_cuda_peers();
  std::map<std::string, std::string> having;
  for (const std::string& line : default_case_lines()) {
    const Case c = parse_case(line);
    const std::optional<RowsProblem> problem = as_rows(c);
    for (const Peer& peer : peers) {
      if (problem && peer.prepare(*problem) != nullptr) having[line] += peer.name + " ";
    }
    EXPECT_TRUE(c.shape.size() > 1 || having.contains(line)) << line;
  }
  EXPECT_EQ(having["sum f32[67108864]"], "cub thrust ");
  EXPECT_EQ(having["reverse f32[8192,8192] dims=0,1"], "thrust ");
  EXPECT_EQ(having["sum f32[8192,8192] dims=1"], "cub ");
  EXPECT_EQ(having["max f32[16777216,4] dims=1"], "cub thrust ");
  EXPECT_EQ(having["reverse f32[8192,8192] dims=1"], "");
  EXPECT_EQ(having["sum f32[8192,8192] dims=0"], "");
}

using CudaPeersOnAGpu = testing::OnCuda;

TEST_F(CudaPeersOnAGpu, AreRightOnTheWorkloadsAtASmallerSize) {
  for (const Peer& peer : load_cuda_peers()) {
    PeerTarget target(peer, device());
    for (const std::string& line : default_case_lines()) {
      Case c = parse_case(line);
      for (std::int64_t& extent : c.shape) extent = std::min<std::int64_t>(extent, 1001);
      const std::optional<RowsProblem> problem = as_rows(c);
      if (!problem || peer.prepare(*problem) == nullptr) continue;
      const Judgement judgement = judge_by_reference(target, c, make_memory(c));
      EXPECT_EQ(judgement.verdict, Verdict::pass)
          << peer.name << ", " << to_string(c) << ": " << judgement.detail;
    }
  }
}

}  // namespace
}  // namespace flipfold::conformance
