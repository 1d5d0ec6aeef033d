#include "plan_census.hpp"

#include <gtest/gtest.h>

#include <iostream>

#include "device/device_backend.hpp"

namespace flipfold::conformance {
namespace {

void expect_each(const char* what, const auto& names, const auto& counts) {
  std::cout << what << ":";
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::cout << " " << names[i] << " " << counts[i] << ";";
    EXPECT_GT(counts[i], 0) << "no case reached " << what << " of the kind '" << names[i] << "'";
  }
  std::cout << "\n";
}

using namespace detail::device;  // NOLINT(google-build-using-namespace)

const Traits* traits_of(const Device& device) {
  const auto* const backend = dynamic_cast<const DeviceBackend*>(&device.backend());
  return backend == nullptr ? nullptr : &backend->traits();
}

/// Whether the launch takes each path that only a GPU's geometry has.
std::map<std::string, bool> gpu_paths_of(const Launch& launch, const Traits& traits) {
  const auto* const move = std::get_if<TileMoveVariant>(&launch.variant);
  const auto* const tiled = std::get_if<TileReduceVariant>(&launch.variant);
  const auto* const direct = std::get_if<ReduceVariant>(&launch.variant);
  const auto* const fallback = std::get_if<ExactFallbackVariant>(&launch.variant);
  const bool counts = launch.ticket_bytes != 0;
  std::map<std::string, bool> paths{
      {"move of one run", move != nullptr && move->tile.run_order.rank == 0},
      {"move of padded runs", move != nullptr && move->tile.grain < 16},
      {"tile of whole outputs", tiled != nullptr && tiled->single_step},
      {"tile with teams in warps", tiled != nullptr && tiled->members_adjacent},
      {"tile with teams across warps",
       tiled != nullptr && tiled->teams && !tiled->members_adjacent},
      {"tile of unrolled lines", tiled != nullptr && tiled->line != 0},
      {"tile of several lines", tiled != nullptr && tiled->line_order.rank > 0},
      {"tile of several runs", tiled != nullptr && tiled->tile.run_order.rank > 0},
      {"tile of short keys", tiled != nullptr && tiled->key_lanes},
      {"tile in parts", tiled != nullptr && (counts || launch.scratch_bytes != 0)},
      {"packs of short keys", direct != nullptr && direct->key_lanes},
      {"bundles", direct != nullptr && direct->bundle > 1},
      {"packs of results", direct != nullptr && direct->out_alignment != 0},
      {"merge in a launch", direct != nullptr && direct->merging},
      {"recount by groups", fallback != nullptr && fallback->by_groups},
      {"recount by threads", fallback != nullptr && !fallback->by_groups}};
  if (traits.groups_see_each_other) {
    paths.insert({{"last group of tiles", tiled != nullptr && counts},
                  {"last group of packs", direct != nullptr && counts},
                  {"last group of a recount", fallback != nullptr && counts}});
  }
  return paths;
}

}  // namespace

void PlanCensus::expect_every_kind() const {
  expect_each("moves", detail::move_kind_names, move_kinds_);
  expect_each("modes", detail::move_mode_names, move_modes_);
  expect_every_reduction();
}

void PlanCensus::expect_every_reduction() const {
  expect_each("reductions", detail::reduce_kind_names, reduce_kinds_);
}

void PlanCensus::expect_every_gpu_path() const {
  std::vector<std::string> names;
  std::vector<int> counts;
  for (const auto& [name, count] : gpu_paths_) {
    names.push_back(name);
    counts.push_back(count);
  }
  EXPECT_FALSE(names.empty());
  expect_each("paths", names, counts);
}

void PlanCensus::run(const detail::Call& call) {
  if (const Traits* const traits = traits_of(counted_)) {
    std::vector<Launch> launches;
    choose_launches(launches, call, *traits);
    for (const Launch& launch : launches) {
      for (const auto& [name, taken] : gpu_paths_of(launch, *traits))
        gpu_paths_[name] += taken ? 1 : 0;
    }
  }
  if (const auto* const plan = std::get_if<detail::ReducePlan>(&call.plan)) {
    if (plan->outputs() * plan->terms() > 0) ++reduce_kinds_[static_cast<std::size_t>(plan->kind)];
  } else if (const auto* const reverse = std::get_if<detail::ReversePlan>(&call.plan)) {
    for (const detail::Move& move : reverse->moves) {
      ++move_kinds_[static_cast<std::size_t>(move.kind)];
      ++move_modes_[static_cast<std::size_t>(move.mode)];
    }
  }
  counted_.backend().run(call);
}

}  // namespace flipfold::conformance
