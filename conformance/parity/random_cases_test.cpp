#include "parity/random_cases.hpp"

#include <gtest/gtest.h>

#include <set>

#include "cases/memory.hpp"
#include "oracle/expectation.hpp"

namespace flipfold::conformance {
namespace {

TEST(RandomCases, AreValidLargeAndOfEveryKind) {
  std::set<std::optional<Op>> ops;
  std::set<DType> types;
  std::set<std::size_t> ranks;
  for (const std::string& line : random_case_lines(600, 1)) {
    const Case c = parse_case(line);
    EXPECT_TRUE(invalid_arguments(c, 1).empty()) << line;
    const std::int64_t traffic = element_count(c.shape) * c.element.size +
                                 element_count(destination_shape(c)) * destination_element(c).size;
    EXPECT_GE(traffic, 128 << 20) << line;
    EXPECT_LE(traffic, 400 << 20) << line;
    ops.insert(c.op);
    types.insert(c.element.dtype);
    ranks.insert(c.shape.size());
  }
  EXPECT_EQ(ops.size(), original_operators);  // With reverse, and without prod.
  EXPECT_FALSE(ops.contains(Op::prod));
  EXPECT_EQ(types.size(), static_cast<std::size_t>(DType::opaque));
  EXPECT_EQ(ranks, (std::set<std::size_t>{1, 2, 3, 4, 5, 6}));
}

TEST(RandomCases, CanFitTheCacheAndCanTurn) {
  for (const bool turning : {false, true}) {
    for (const std::string& line :
         random_case_lines(300, 1, {.cached = true, .turning = turning})) {
      const Case c = parse_case(line);
      EXPECT_TRUE(invalid_arguments(c, 1).empty()) << line;
      EXPECT_LE(element_count(c.shape) * c.element.size, 512 << 10) << line;
      EXPECT_EQ(c.threads, 1) << line;
      if (!turning) continue;
      EXPECT_FALSE(c.op || c.destination.strides) << line;
      EXPECT_NE(c.source.strides.value(), row_major_strides(c.shape)) << line;
    }
  }
}

TEST(RandomCases, LetOnlyTheLastElementDecideAnyAndAll) {
  int seen = 0;
  for (const std::string& line : random_case_lines(200, 1)) {
    const Case c = parse_case(line);
    if (c.op != Op::any && c.op != Op::all) continue;
    ++seen;
    EXPECT_EQ(c.data, std::vector<std::string>{c.op == Op::all ? "1" : "0"}) << line;
    EXPECT_EQ(c.plants.at(0).position, element_count(c.shape) - 1) << line;
  }
  EXPECT_GT(seen, 10);
}

TEST(RandomCases, DependOnTheSeedAndNotOnTheCount) {
  EXPECT_EQ(random_case_lines(3, 5)[2], random_case_lines(9, 5)[2]);
  EXPECT_NE(random_case_lines(3, 5), random_case_lines(3, 6));
}

}  // namespace
}  // namespace flipfold::conformance
