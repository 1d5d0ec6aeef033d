// Launches are chosen from traits alone, so these tests need no device.
#include "device/launch.hpp"

#include <gtest/gtest.h>

#include <set>

#include "flipfold/error.hpp"

namespace flipfold::detail::device {
namespace {

using enum DType;

const Traits& gpu() {
  static const Traits traits{
      .info = {.id = "gpu", .name = "", .driver = "", .compute_units = 100, .max_block_size = 1024},
      .max_argument_bytes = 992};
  return traits;
}

Launch first_launch(const Call& call, const Traits& traits) {
  std::vector<Launch> launches;
  choose_launches(launches, call, traits);
  return launches.front();
}

Launch first_reduce(const Layout& source, const Dims& dims, const Knobs& knobs = {},
                    const Traits& traits = gpu()) {
  const CheckedReduction checked = checked_reduction(Op::sum, source, {.dims = dims}, std::nullopt);
  return first_launch(
      {plan_reduce(checked, Layout(checked.type, checked.shape), source), {{}, {}, knobs}, {}},
      traits);
}

Launch first_move(const Layout& source, const Dims& dims, const Knobs& knobs = {},
                  std::int64_t offset = 0) {
  const Flips flips = checked_flips(source.shape(), {.dims = dims});
  return first_launch(
      {plan_reverse(source, source, flips, false), {{}, {.offset = offset}, knobs}, {}}, gpu());
}

TEST(Arguments, DeclareWhatTheyPackAndWriteOutTheirPadding) {
  ResultAxes axes;
  axes.push_back({2, 40, 0});
  axes.push_back({4, -8, 0});
  Arguments arguments;
  arguments.add_index("count", 7);
  arguments.add_axes("Axis", "axes", axes, {{"destination", &ResultAxis::destination}});
  arguments.add_i32("last", 9);
  arguments.finish();
  EXPECT_EQ(arguments.declarations(),
            "typedef struct {\n  Divisor extent;\n  Index destination;\n  i32 padding_5;\n} Axis;\n"
            "typedef struct {\n  Index count;\n  i32 padding_1;\n  Axis axes[2];\n  i32 last;\n"
            "  i32 padding_8;\n} Arguments;\n");
  const std::array<std::int32_t, 12> words{7, 0, 2, 1, 40, 0, 4, 1, -8, 0, 9, 0};
  EXPECT_TRUE(std::ranges::equal(arguments.bytes(), std::as_bytes(std::span(words))));
}

TEST(Launch, FollowsBothKnobsOnEveryPath) {
  const auto expect_follows = [](const auto& launch) {
    const Launch plain = launch(Knobs{.items_per_thread = 1, .block_size = 32});
    const Launch items = launch(Knobs{.items_per_thread = 7, .block_size = 32});
    const Launch block = launch(Knobs{.items_per_thread = 1, .block_size = 129});
    EXPECT_EQ(config_of(items.variant).items, 7);
    EXPECT_EQ(config_of(block.variant).block, 129);
    EXPECT_LT(items.groups, plain.groups) << to_string(items);
    EXPECT_LT(block.groups, plain.groups) << to_string(block);
  };
  const std::vector<Layout> layouts{{f32, {200, 300}},
                                    {f32, {10000, 4}},
                                    {f32, {4, 10000}},
                                    {f32, {200, 100}, {200, 2}},
                                    {u8, {301, 303}}};
  for (const Layout& layout : layouts) {
    for (const Dims& dims : {Dims(0), Dims(1), Dims(0, 1)}) {
      SCOPED_TRACE(to_string(layout.shape()) + " along " + to_string(dims));
      expect_follows([&](const Knobs& knobs) { return first_reduce(layout, dims, knobs); });
      expect_follows([&](const Knobs& knobs) { return first_move(layout, dims, knobs); });
    }
  }
}

TEST(Launch, IsNotSpecialisedOnLongExtents) {
  std::set<Variant> variants;
  for (const std::int64_t n : {10'000, 10'004, 65'536, 123'456}) {
    variants.insert(first_reduce({f32, {n, 1024}}, {0}).variant);
    variants.insert(first_move({f32, {64, n}}, {1}).variant);
  }
  EXPECT_EQ(variants.size(), 2U);
}

TEST(Launch, MakesAnItemOneAccessAsWideAsBothSidesAlignAndKeepsAsManyBytesInFlight) {
  for (const int width : {16, 8, 4}) {
    const auto move = std::get<MoveVariant>(first_move({f32, {4096}}, {0}, {}, width).variant);
    EXPECT_EQ(move.cells * move.word, width);
    EXPECT_EQ(move.in_alignment, width);
    EXPECT_EQ(move.out_alignment, width);
    EXPECT_EQ(move.config.batch * width, 32);
  }
}

TEST(Launch, ReducesByPacksThatAreAlignedTo8BytesAndOtherwiseByTiles) {
  for (const int dim : {0, 1}) {
    const auto variant = [&](int width) {
      return first_reduce({f32, {100, 4096 + width / 4}}, {dim}).variant;
    };
    for (const int width : {16, 8}) {
      const auto reduce = std::get<ReduceVariant>(variant(width));
      EXPECT_EQ(reduce.pack.elements() * 4, width);
      EXPECT_EQ(reduce.in_alignment, width);
      EXPECT_EQ(reduce.config.batch * width, 64);
    }
    EXPECT_TRUE(std::holds_alternative<TileReduceVariant>(variant(4)));
  }
}

TEST(Launch, GivesATileTheKnobsOrElseTakesPacks) {
  const Layout odd(u8, {1000, 1001});
  for (const Knobs knobs : {Knobs{.items_per_thread = 3, .block_size = 50},
                            Knobs{.items_per_thread = 16, .block_size = 1024},
                            Knobs{.items_per_thread = 1, .block_size = 1}}) {
    for (const Launch& launch : {first_move(odd, {1}, knobs), first_reduce(odd, {0}, knobs)}) {
      EXPECT_EQ(config_of(launch.variant).items, knobs.items_per_thread);
      EXPECT_EQ(config_of(launch.variant).block, knobs.block_size);
      EXPECT_EQ(to_string(launch).find("tiles") != std::string::npos, knobs.block_size == 50);
    }
  }
}

TEST(Launch, LeavesTheMergeToTheLastGroupOnlyWhereGroupsSeeEachOther) {
  Traits traits = gpu();
  EXPECT_EQ(first_reduce({f32, {1 << 20}}, {0}, {}, traits).output, BufferRole::even_totals);
  traits.groups_see_each_other = true;
  const Launch launch = first_reduce({f32, {1 << 20}}, {0}, {}, traits);
  EXPECT_EQ(launch.output, BufferRole::destination);
  EXPECT_EQ(launch.ticket_bytes, ticket_counter_bytes + 4 * launch.groups);
}

TEST(Launch, SizesItsGridFromTheDeviceAndStaysWithinItsLimit) {
  const Layout huge(u8, {1LL << 42});
  const Knobs least{.items_per_thread = 1, .block_size = 1};
  for (const Launch& launch : {first_move(huge, {0}, least), first_reduce(huge, {0}, least)}) {
    EXPECT_GT(launch.groups, INT32_MAX);
    EXPECT_EQ(launch.grid, 100 * gpu_defaults.grid_per_unit);
  }
  Traits traits = gpu();
  const std::int64_t grid = first_reduce({f32, {1 << 26}}, {0}, {}, traits).grid;
  traits.info.compute_units *= 2;
  EXPECT_GT(first_reduce({f32, {1 << 26}}, {0}, {}, traits).grid, grid * 3 / 2);
  traits.max_grid = 65535;
  traits.info.compute_units = 1000;
  EXPECT_EQ(first_reduce(huge, {0}, {}, traits).grid, 65535);
}

// float.sum.bound allows a running total 1,024 terms.
TEST(Launch, FoldsAPackIntoOneLaneOnlyWhileThatLaneStaysShort) {
  const auto folded = [](int items) {
    return std::get<ReduceVariant>(
               first_reduce({f32, {1 << 26}}, {0}, {.items_per_thread = items}).variant)
        .folded;
  };
  EXPECT_TRUE(folded(256));
  EXPECT_FALSE(folded(257));
}

TEST(Launch, UsesWideIndicesOnlyWhereTheyAreNeeded) {
  EXPECT_FALSE(config_of(first_reduce({f32, {1 << 28}}, {0}).variant).wide_index);
  EXPECT_TRUE(config_of(first_reduce({f32, {1 << 29}}, {0}).variant).wide_index);
  EXPECT_TRUE(config_of(first_move({u8, {2}, {1LL << 31}}, {0}).variant).wide_index);
}

TEST(Launch, RefusesF64ArithmeticOnADeviceWithNone) {
  Traits traits = gpu();
  traits.info.has_f64 = false;
  EXPECT_THROW(first_reduce({f64, {8}}, {0}, {}, traits), Unsupported);
  EXPECT_EQ(first_reduce({f32, {8}}, {0}, {}, traits).groups, 1);
}

}  // namespace
}  // namespace flipfold::detail::device
