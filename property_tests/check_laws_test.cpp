// The opt-in header that checks a user's operator.
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "flipfold/laws.hpp"

namespace flipfold {
namespace {

FLIPFOLD_REDUCTION(
    Affine,
    struct Line {
      uint8_t a;
      uint32_t b;
    };
    Line combine(Line f, Line g) {
      Line both = {(uint8_t)(f.a & g.a), (g.a & 1) * f.b + g.b};
      return both;
    });

const auto numbers = [] { return rc::gen::inRange(0, 1000); };

TEST(CheckLaws, FindsNothingWrongWithALawfulOperator) {
  EXPECT_FALSE(check_laws(commutative_reduction(std::plus()), numbers(), {.identity = 0}));
  EXPECT_FALSE(
      check_laws(reduction(std::plus()), rc::gen::string<std::string>(), {.identity = ""}));
  const auto lines =
      rc::gen::build<Affine::Line>(rc::gen::set(&Affine::Line::a), rc::gen::set(&Affine::Line::b));
  const auto equal = [](const Affine::Line& f, const Affine::Line& g) {
    return f.a == g.a && f.b == g.b;
  };
  EXPECT_FALSE(check_laws(Affine(), lines, {.identity = {{255, 0}}, .equal = equal}));
}

TEST(CheckLaws, ShrinksWhatBreaksEachLaw) {
  const auto minus = check_laws(reduction(std::minus()), numbers()).value();
  EXPECT_EQ(minus.law, "associativity");
  EXPECT_EQ(minus.operands, (std::vector{0, 0, 1}));
  EXPECT_EQ(std::pair(minus.left, minus.right), std::pair(-1, 1));

  const auto first = [](int a, int) { return a; };
  const auto swapped = check_laws(commutative_reduction(first), numbers()).value();
  EXPECT_EQ(swapped.law, "commutativity");
  EXPECT_EQ(swapped.operands[0] + swapped.operands[1], 1);

  for (const auto& found :
       {check_laws(reduction(first), numbers(), {.identity = 0}),
        check_laws(reduction([](int, int b) { return b; }), numbers(), {.identity = 0})}) {
    EXPECT_EQ(found.value().law, "identity");
    EXPECT_EQ(found.value().operands, std::vector{1});
  }
}

TEST(CheckLaws, TakesAToleranceForFloats) {
  const auto tenths = rc::gen::map(numbers(), [](int x) { return x / 10.0; });
  const auto near = [](double a, double b) { return std::abs(a - b) < 1e-9; };
  EXPECT_TRUE(check_laws(reduction(std::plus()), tenths));
  EXPECT_FALSE(check_laws(reduction(std::plus()), tenths, {.equal = near}));
}

}  // namespace
}  // namespace flipfold
