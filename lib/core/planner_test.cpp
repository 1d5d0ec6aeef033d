#include <gtest/gtest.h>

#include "core/reduce_plan.hpp"
#include "core/reverse_plan.hpp"

namespace flipfold::detail {
namespace {

using enum DType;

std::string reverse_plan(const Layout& source, const ReverseOptions& options,
                         bool in_place = false) {
  const Layout destination = in_place ? source : Layout(source.element(), source.shape());
  return to_string(
      plan_reverse(destination, source, checked_flips(source.shape(), options), in_place));
}

ReducePlan reduce_plan(Op op, const Layout& source, const ReduceOptions& options) {
  const CheckedReduction checked = checked_reduction(op, source, options, std::nullopt);
  return plan_reduce(checked, Layout(checked.type, checked.shape), source);
}

TEST(ReversePlan, MergesNeighbouringFlippedDims) {
  EXPECT_EQ(reverse_plan({f32, {100, 1, 50}}, {}),
            "plan: rows; copy cells of 4 B from byte 19996 to byte 0; axes 5000x(-4,4)\n");
}

TEST(ReversePlan, KeepsFlippedDimsApartAcrossAKeptOne) {
  EXPECT_EQ(reverse_plan({u8, {2, 3, 100}}, {.dims = {0, 2}}),
            "plan: rows; copy cells of 1 B from byte 399 to byte 0; axes 2x(-300,300) 3x(100,100) "
            "100x(-1,1)\n");
}

TEST(ReversePlan, MovesAPixelAsOneCell) {
  EXPECT_EQ(reverse_plan({u8, {100, 3}}, {.dims = {0}}),
            "plan: rows; copy cells of 3 B from byte 297 to byte 0; axes 100x(-3,3)\n");
}

TEST(ReversePlan, RewritesShortRowsWhereTheyLie) {
  EXPECT_EQ(
      reverse_plan({u8, {100, 3}}, {.dims = {1}}, true),
      "plan: short rows; rewrite shuffled cells of 3 B from byte 0 to byte 0; axes 100x(3,3)\n");
}

TEST(ReversePlan, InPlaceSwapsHalvesAndThenTheCentreSlice) {
  EXPECT_EQ(reverse_plan({u8, {3, 200}, {256, 1}}, {}, true),
            "plan: rows; swap cells of 1 B from byte 711 to byte 0; axes 200x(-1,1)\n"
            "plan: rows; swap cells of 1 B from byte 455 to byte 256; axes 100x(-1,1)\n");
}

TEST(ReversePlan, InPlaceWithNoDimsMovesNothing) {
  EXPECT_EQ(reverse_plan({f32, {8, 8}}, {.dims = {}}, true), "plan: nothing to move\n");
}

TEST(ReducePlan, NamesTheLayout) {
  using enum ReduceKind;
  const auto kind = [](const Layout& source, const Dims& dims) {
    return reduce_plan(Op::sum, source, {.dims = dims}).kind;
  };
  EXPECT_EQ(kind({f32, {1000, 1000}}, {1}), rows);
  EXPECT_EQ(kind({f32, {1000, 4}}, {1}), short_rows);
  EXPECT_EQ(kind({f32, {1000, 1000}}, {0}), columns);
  EXPECT_EQ(kind({u8, {100, 100, 3}}, {0, 1}), narrow_columns);
  EXPECT_EQ(kind({f32, {1000}, {2}}, {0}), general);
  EXPECT_EQ(kind({f32, {1000, 1000}, {1, 1000}}, {0}), rows) << "column-major";
  EXPECT_EQ(kind({f32, {1000}, {-1}}, {0}), rows) << "backwards";
}

TEST(ReducePlan, MergesATransposedArrayForASumAndNotForASearch) {
  const Layout transposed(f32, {100, 50}, {1, 100});
  const auto reduced = [&](Op op) {
    return to_string(reduce_plan(op, transposed, {}).reduced, &ReduceAxis::source,
                     &ReduceAxis::position);
  };
  EXPECT_EQ(reduced(Op::sum), "5000x(4,0)");
  EXPECT_EQ(reduced(Op::argmax), "50x(400,1) 100x(4,50)");
}

TEST(ReducePlan, LowersOperatorsToFewRecipes) {
  const auto recipe = [](Op op, DType type) {
    return to_string(reduce_plan(op, {type, {9}}, {}).recipe);
  };
  EXPECT_EQ(recipe(Op::count, f32), "nonzero of f32, add in i64, store i64");
  EXPECT_EQ(recipe(Op::any, i32), "nonzero of i32, max in u8, store bool");
  EXPECT_EQ(recipe(Op::mean, u8), "identity of u8, add in i64, divide, store f64");
  EXPECT_EQ(recipe(Op::sum, c64), "identity of f32, add in f32, store f32");
}

TEST(ReducePlan, AveragesIntegersInF64OnceTheirSumCouldWrap) {
  const auto work = [](std::int64_t n) {
    return reduce_plan(Op::mean, {u32, {n}}, {}).recipe.work;
  };
  EXPECT_EQ(work((std::int64_t{1} << 31) - 1), i64);
  EXPECT_EQ(work(std::int64_t{1} << 31), f64);
}

}  // namespace
}  // namespace flipfold::detail
