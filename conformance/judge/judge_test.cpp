// A judge that cannot fail proves nothing. Each test breaks a right implementation in one way.
#include "judge/judge.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <functional>

#include "judge/reference.hpp"
#include "oracle/clause.hpp"
#include "targets/device_target.hpp"

namespace flipfold::conformance {
namespace {

using Status = Outcome::Status;
using Fault = std::function<void(const Case&, Memory&, Outcome&)>;

class Faulty final : public Target {
 public:
  explicit Faulty(Fault fault) : fault_(std::move(fault)) {}

  const std::string& name() const override { return right_.name(); }
  const Declaration& declaration() const override { return declared; }
  Outcome run(const Case& c, const Memory& before, Memory& after) override {
    Outcome outcome = right_.run(c, before, after);
    fault_(c, after, outcome);
    return outcome;
  }

  Declaration declared = DeviceTarget("", Device::cpu()).declaration();

 private:
  DeviceTarget right_{"faulty", Device::cpu()};
  Fault fault_;
};

Fault writes(const std::string& literal, std::int64_t elements_in = 0) {
  return [=](const Case&, Memory& memory, Outcome&) {
    const Place& out = memory.destination;
    const Bytes bytes = parse_literal("test", literal, out.element);
    std::memcpy(memory.at(out, out.first + elements_in * out.element.size), bytes.data(),
                bytes.size());
  };
}

Fault reports(const Outcome& outcome) {
  return [=](const Case&, Memory&, Outcome& given) { given = outcome; };
}

/// The oracle, the loops and the reference must agree.
std::string verdict(const char* line, const Fault& fault) {
  Faulty target(fault);
  const Case c = parse_case(line);
  const Judgement judgement = judge(target, c, INT64_MAX);
  EXPECT_EQ(judge(target, c, 0).verdict, judgement.verdict) << line;
  EXPECT_EQ(judge_by_reference(target, c, make_memory(c)).verdict, judgement.verdict) << line;
  return std::string(name(judgement.verdict)) +
         (judgement.clause.empty() ? "" : " " + judgement.clause);
}

TEST(Judge, FailsAWrongOutputAndSaysWhere) {
  Faulty target(writes("9", 2));
  EXPECT_EQ(judge(target, parse_case("reverse i32[2,2] data=1,2,3,4")).detail,
            "at [1,0]: got 9, expected 2");
  EXPECT_EQ(verdict("max i32[4] data=1", writes("2")), "fail");
  EXPECT_EQ(verdict("any i32[4] data=1", writes("2")), "fail");
  EXPECT_EQ(verdict("sum f32[4] data=-0", writes("0")), "fail");
  EXPECT_EQ(verdict("sum c64[2] data=1+1j", writes("2+3j")), "fail");
}

TEST(Judge, HoldsFloatSumsToTheBoundAndNoFurther) {
  // The tolerance is 1002 u S, which is 0.00597 here.
  EXPECT_EQ(verdict("sum f32[1000] data=0.1", writes("100.0059")), "pass");
  EXPECT_EQ(verdict("sum f32[1000] data=0.1", writes("100.0061")), "fail");
  EXPECT_EQ(verdict("sum f32[1000] data=0.1", writes("nan")), "fail");
  EXPECT_EQ(verdict("sum f32[1000000] data=0.1", writes("100958.34")), "fail")
      << "one running total";
  EXPECT_EQ(verdict("sum f32[1000000] data=1", writes("999999")), "fail") << "one lost term";
  EXPECT_EQ(verdict("max f32[2] data=nan", writes("0xffc01234")), "pass");
}

TEST(Judge, HoldsSumsThatAreTooLongForTheOracleToTheBound) {
  const Case c = parse_case("sum f32[5000000] data=0.1");
  Faulty near(writes("500080"));
  Faulty far(writes("500095"));
  EXPECT_EQ(judge_by_reference(near, c, make_memory(c)).verdict, Verdict::pass);
  EXPECT_EQ(judge_by_reference(far, c, make_memory(c)).verdict, Verdict::fail);
}

TEST(Judge, CountsACaseThatNoAnswerCouldFailAsNotJudged) {
  EXPECT_EQ(verdict("sum f32[3] data=3e38", writes("12345")), "inconclusive");
  EXPECT_EQ(verdict("prod f32[3] data=1e-30", writes("12345")), "inconclusive");
  EXPECT_EQ(verdict("sum f32[2,2] dims=1 data=3e38,3e38,1,2", writes("12345")), "pass");
  EXPECT_EQ(verdict("sum f32[2,2] dims=1 data=3e38,3e38,1,2", writes("4", 1)), "fail");
  EXPECT_EQ(verdict("sum f32[3] data=3e38", writes("0", 1)), "fail view.gaps");
}

TEST(Judge, GivesAMeanOfWholeNumbersTheGeneralBound) {
  EXPECT_EQ(verdict("mean f32[3] data=1,2,-3", writes("1.1e-16")), "pass");
  EXPECT_EQ(verdict("mean f32[3] data=1,2,-3", writes("1e-5")), "fail");
  EXPECT_EQ(verdict("sum f32[3] data=1,2,-3", writes("1.1e-16")), "fail");
}

TEST(Judge, PassesTheSpecsOwnAnswerUnderEveryDeclaredDifference) {
  for (const auto& [difference, clause] : named_differences()) {
    Faulty target([](const Case&, Memory&, Outcome&) {});
    target.declared.supports = {Support("differences=" + difference)};
    for (const char* const line :
         {"sum f32[2,3] dims=1 data=-0", "sum f32[2,3] dims=none", "sum f32[2,3] dims=0,0",
          "sum f32[2,3] dims=2", "sum f32[] dims=0", "argmin f32[2,2] data=1,0,-0,1",
          "argmax f32[2,2] data=0,1,1,0", "max f32[2] data=1,nan", "min f32[0]",
          "min f32[2] data=inf"}) {
      for (const std::int64_t most : {0, 100})
        EXPECT_EQ(judge(target, parse_case(line), most).verdict, Verdict::pass)
            << difference << ": " << line;
    }
  }
}

TEST(Judge, LetsEachOutputFollowAnyOfTheDeclaredDifferencesAndNoOther) {
  Faulty target(writes("1"));
  const Case c = parse_case("max f32[2,2] dims=1 data=1,nan");
  for (const std::int64_t most : {0, 100}) {
    target.declared.supports = {Support("differences=unordered-zeros,nan-skipped")};
    EXPECT_EQ(judge(target, c, most).detail, "it follows nan-skipped, as it declares");
    target.declared.supports = {Support("differences=unordered-zeros")};
    EXPECT_EQ(judge(target, c, most).verdict, Verdict::fail);
  }
}

TEST(Judge, FailsAWriteOutsideTheOutputs) {
  EXPECT_EQ(verdict("reverse i32[4]", writes("0", 4)), "fail view.gaps");
  EXPECT_EQ(verdict("sum i32[4]", writes("0", -1)), "fail view.gaps");
  EXPECT_EQ(verdict("reverse i32[4] out_strides=2", writes("0", 1)), "fail view.gaps");
  EXPECT_EQ(verdict("sum i32[4]",
                    [](const Case&, Memory& memory, Outcome&) {
                      *memory.at(memory.source, memory.source.first) ^= std::byte{1};
                    }),
            "fail view.gaps");
}

TEST(Judge, HoldsRefusalsToTheSpec) {
  EXPECT_EQ(verdict("sum i32[4] dims=1", reports({})), "fail");
  for (const char* const either : {"empty", "block_size"}) {
    EXPECT_EQ(verdict("min i32[0] block_size=0", reports({Status::refused, either})), "pass");
  }
  EXPECT_EQ(verdict("sum i32[0,0] dims=0", reports({Status::refused, "no"})), "fail");
  EXPECT_EQ(verdict("sum i32[4] dims=1", writes("0")), "fail call.refusal");
  EXPECT_EQ(verdict("sum i32[4] dims=1", reports({Status::refused, "no"})), "differs call.message");
  EXPECT_EQ(verdict("sum i32[0,0] dims=0", reports({Status::unsupported, "no"})), "unsupported");
  EXPECT_EQ(verdict("sum i32[4]", reports({Status::failed, "lost"})), "fail");
}

TEST(Judge, FailsBitsThatChangeBetweenRuns) {
  int runs = 0;
  EXPECT_EQ(verdict("sum f32[1000] data=0.1 twice",
                    [&](const Case& c, Memory& memory, Outcome& outcome) {
                      writes(++runs % 2 == 0 ? "100" : "100.001")(c, memory, outcome);
                    }),
            "fail call.repeatable");
}

TEST(Judge, FailsASecondCallThatIsLostEvenIfNoBitChanges) {
  int runs = 0;
  const auto second = [&](const Case&, Memory&, Outcome& outcome) {
    if (++runs % 2 == 0) outcome = {Status::crashed, "gone"};
  };
  EXPECT_EQ(verdict("reverse i32[1] inplace twice", second), "crash call.repeatable");
}

TEST(Judge, AllowsFlushingOnlyWhereItIsDeclaredAndNeverAsAPass) {
  Faulty target(writes("0"));
  const Case sum = parse_case("sum f32[2] data=0x1");
  EXPECT_EQ(judge(target, sum).verdict, Verdict::fail);
  target.declared.device.has_subnormals = false;
  EXPECT_EQ(judge(target, sum).verdict, Verdict::differs);
  EXPECT_EQ(judge(target, parse_case("max f32[2] data=0x1")).verdict, Verdict::fail);
}

}  // namespace
}  // namespace flipfold::conformance
