#include "targets/ceiling/traffic.hpp"

#include <gtest/gtest.h>

namespace flipfold::conformance {
namespace {

std::pair<std::int64_t, std::int64_t> read_and_written(const char* line) {
  const Case c = parse_case(line);
  const Traffic traffic = traffic_of(c, make_memory(c));
  return {traffic.read, traffic.written};
}

TEST(Traffic, CountsTheCacheLinesThatAViewTouches) {
  using Pair = std::pair<std::int64_t, std::int64_t>;
  EXPECT_EQ(read_and_written("sum f32[100,64] dims=0 strides=1,100"), Pair(25600, 256));
  EXPECT_EQ(read_and_written("reverse f32[100] strides=2"), Pair(796, 400));
  EXPECT_EQ(read_and_written("reverse u8[10,100] strides=1024,1"), Pair(1280, 1000));
  EXPECT_EQ(read_and_written("sum f32[100,16] strides=0,1"), Pair(64, 4));
  EXPECT_EQ(read_and_written("reverse f32[100] range=10:20 inplace"), Pair(40, 40));
}

}  // namespace
}  // namespace flipfold::conformance
