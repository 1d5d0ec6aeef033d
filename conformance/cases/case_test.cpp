#include "cases/case.hpp"

#include <gtest/gtest.h>

#include "cases/memory.hpp"
#include "cases/values.hpp"
#include "generators/family.hpp"
#include "generators/search.hpp"
#include "parity/case_list.hpp"
#include "testing/refusal.hpp"

namespace flipfold::conformance {
namespace {

using testing::refusal;

std::string source_of(std::string_view line) {
  const Memory memory = make_memory(parse_case(line));
  std::string text;
  memory.source.for_each([&](std::int64_t position, std::int64_t byte) {
    text += (position == 0 ? "" : " ") +
            format_literal(memory.at(memory.source, byte), memory.source.element, false);
  });
  return text;
}

TEST(CaseLine, ReadsBackAsTheSameCase) {
  const std::vector<Support> all{Support(everything(Device::cpu().info()))};
  const std::vector<Case> cases =
      draw_cases({.focus = {.max_elements = 200, .invalid = 10}, .families = 1000}, all);
  ASSERT_EQ(cases.size(), 1000U);
  for (const Case& c : cases) {
    const Case again = parse_case(to_string(c));
    ASSERT_EQ(to_string(again), to_string(c));
    ASSERT_TRUE(make_memory(again).buffers == make_memory(c).buffers) << to_string(c);
  }
}

TEST(CaseLine, WithSelectionsReadsBackAsTheSameCase) {
  const std::vector<Support> all{Support(everything(Device::cpu().info()))};
  for (const Case& c : draw_cases(
           {.focus = selections({.max_elements = 200, .invalid = 10}), .families = 500}, all)) {
    const Case again = parse_case(to_string(c));
    ASSERT_EQ(to_string(again), to_string(c));
    ASSERT_TRUE(make_memory(again).buffers == make_memory(c).buffers) << to_string(c);
  }
}

// Stored lines depend on these.
TEST(CaseLine, GivesRunsMasksAndSegmentsAsDocumented) {
  EXPECT_EQ(source_of("sum i8[2,3] strides=1,2 data=1,2 run=2"), "1 1 2 2 1 1");
  EXPECT_EQ(source_of("sum i8[2,3] data=1 where=1,0 where_shape=2,1 masked=9"), "1 1 1 9 9 9");
  EXPECT_EQ(segment_offsets(parse_case("sum i8[40] segments=1,11/4,11,40")),
            (Index{1, 3, 6, 8, 11, 11, 40}));
  const auto jitter = [](int j) { return static_cast<std::int64_t>(random_word(5 + 3, j) % 11); };
  EXPECT_EQ(segment_offsets(parse_case("sum i8[40] segments=0,30~3 seed=5")),
            (Index{0, 10 + jitter(1), 20 + jitter(2), 30}));
}

TEST(CaseLine, GivesEachOutputItsRowInAnyBatchAndLayout) {
  const auto row = [](int number) {
    return source_of("sum u8[2] seed=" + std::to_string(random_word(7 + 4, number)));
  };
  EXPECT_EQ(source_of("sum u8[3,2] dims=1 strides=1,3 seed=7 rows=1:2"),
            row(1) + " " + row(0) + " " + row(1));
  EXPECT_EQ(source_of("sum f32[2,5] dims=1 seed=7 rows=4:9 cancelling"),
            "-5.839072e-08 5.839072e-08 2.646102e-08 -0.00043975757 0.00043975757 "
            "51.42686 -0.013567146 0.013567146 -51.42686 6.302374e-06");
}

TEST(CaseLine, TakesWhatPeopleType) {
  EXPECT_EQ(to_string(parse_case("  SUM\tfloat32[2, 3]  keepdims dims=(0, -1) v=1\r\n")),
            "sum f32[2,3] dims=0,-1 keepdims");
  EXPECT_EQ(read_case_lines("f", "\xef\xbb\xbf# note\r\n\r\n sum f32[2] # why\r\nmax u8[]"),
            (std::vector<std::string>{"sum f32[2]", "max u8[]"}));
}

TEST(CaseLine, NamesWhatIsWrongWithIt) {
  const auto message = [](const char* line) {
    return refusal([&] { make_memory(parse_case(line)); });
  };
  EXPECT_EQ(message("sum f32[2] dims=0 dims=0"), "dims is given twice");
  EXPECT_EQ(message("sum f32[2] inplace"), "inplace does not apply to sum");
  EXPECT_EQ(message("sum f32[2] strides=1,1"), "strides is 1,1, but the rank is 1");
  EXPECT_EQ(message("sum u8[2] data=256"), "data has '256', which is not a u8 value");
  EXPECT_EQ(message("sum u8[2] plant=0:1:0"), "plant has the step 0, but the least is 1");
  EXPECT_EQ(message("sum f32[2] where_shape=2"),
            "the where_ keys describe where, which is not given");
  EXPECT_EQ(message("sum f32[2] segments=2/2"), "segments starts with '2/2', not one offset");
  EXPECT_EQ(message("sum f32[2] v=2"), "v is '2', but this flipfold reads case lines of version 1");
  EXPECT_TRUE(message("sum bytes3[2] operator=tally").starts_with("operator is for prod"));
  EXPECT_TRUE(message("prod bytes3[2] operator=tally init=0.5").starts_with("init is 0.5"));
  EXPECT_TRUE(
      message("prod bytes3[2] operator=tally group=2").starts_with("group is for a matrix"));
  EXPECT_TRUE(
      message("prod bytes3[2,2] dims=1 operator=tally group=2,0").starts_with("group is 2,0"));
  EXPECT_TRUE(
      message("sum f32[4294967296,4294967296]").starts_with("case needs arrays of 7.38e+19 bytes"));
  EXPECT_EQ(refusal([] { read_case_lines("f", "sum f32[2]\r\nsum f32[x]"); }),
            "f:2: shape is '[x]', but must be integers with commas between, or none");
}

TEST(CaseLine, MeansTheSameAsPeopleTypeIt) {
  EXPECT_EQ(to_string(parse_case(" REVERSE Bytes3[2, 3]\tdims=0, -1 InPlace\r")),
            "reverse bytes3[2,3] dims=0,-1 inplace");
  EXPECT_EQ(to_string(parse_case("Sum float32[4] dims=(0,) dtype=FLOAT64 data=, 1, 2, keepdims")),
            "sum f32[4] dims=0 dtype=f64 data=1,2 keepdims");
}

// Stored lines depend on these values. The first is SplitMix64's published first output for seed 0.
TEST(Values, AreThoseOfVersionOne) {
  EXPECT_EQ(random_word(0, 0), 0xe220a8397b1dcdaf);
  EXPECT_EQ(source_of("sum u8[3]"), "175 244 79");
  EXPECT_EQ(source_of("sum i8[2,2] strides=1,-2 data=1,2,3 plant=2:9"), "1 2 9 1");
  EXPECT_EQ(source_of("sum i8[7] data=0 plant=1:5:2,3:9"), "0 5 0 9 0 5 0");
  std::string all;
  for (const std::string_view values : values_names) {
    for (const char* type : {"f32", "i16", "bool", "c64"}) {
      all +=
          source_of(std::string("sum ") + type + "[2] seed=7 values=" + std::string(values)) + "; ";
    }
    all += "\n";
  }
  EXPECT_EQ(
      all,
      "-0.2203405 -0.9664234; 3543 26140; 0 0; -0.2203405-0.9664234j 0.80152136+0.1658606j; \n"
      "3132360200000000 -5.9705983e+31; 3543 26140; 215 28; 3132360200000000+7.5219324e+21j "
      "-5.9705983e+31+2.4008021e-36j; \n"
      "-2 1; -2 1; 254 1; -2+1j 1-2j; \n"
      "0 -1; 0 -1; 0 255; 0-1j -1+0j; \n"
      "1.3898298 1.0167882; 3543 26141; 87 29; 1.3898298+1.0167882j 1.9007607+1.5829303j; \n"
      "-1.3898298 -1.0167882; -29225 -6628; 215 156; -1.3898298-1.0167882j -1.9007607-1.5829303j; "
      "\n"
      "-0.99311435 0.9697993; 3543 26141; 215 29; -0.99311435+0.9697993j 1.0250475-1.0051831j; \n"
      "-0 0; 0 0; 0 0; -0+0j 0-0j; \n"
      "-inf 3.4028235e+38; -32768 -1; 128 255; -inf+3.4028235e+38j inf-1j; \n"
      "-1.1754945e-38 1e-45; 3543 26140; 215 28; -1.1754945e-38+1e-45j "
      "9.8607613e-32-2.938736e-39j; \n");
}

}  // namespace
}  // namespace flipfold::conformance
