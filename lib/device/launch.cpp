#include "device/launch.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "device/macros.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {

void choose_launches(std::vector<Launch>& launches, const Call& call, const Traits& traits,
                     const Profile& profile) {
  launches.clear();
  Operands operands = call.operands;
  if (call.from_temporary) operands.destination = {};
  if (const auto* const plan = std::get_if<ReducePlan>(&call.plan)) {
    if (!plan->recipe.exact) operands.knobs = profile.knobs_for(plan->kind, operands.knobs);
    add_reduce_launches(launches, *plan, operands, traits);
  } else if (const auto* const custom = std::get_if<CustomPlan>(&call.plan)) {
    add_custom_launches(launches, *custom, operands, traits);
  } else {
    for (const Move& move : std::get<ReversePlan>(call.plan).moves) {
      operands.knobs = profile.knobs_for(move.kind, call.operands.knobs);
      launches.push_back(move_launch(move, operands, traits));
    }
  }
  if (!call.from_temporary) return;

  for (Launch& launch : launches) {
    if (launch.second == BufferRole::destination) launch.second = BufferRole::temporary;
    if (launch.output != BufferRole::destination) continue;
    launch.output = BufferRole::temporary;
    launch.scratch_bytes = call.from_temporary->bytes();
  }
  launches.push_back(move_launch(*call.from_temporary,
                                 {call.operands.destination, {}, call.operands.knobs}, traits));
  launches.back().input = BufferRole::temporary;
}

int block_for(const Traits& traits, const Knobs& knobs) {
  return knobs.block_size != 0 ? knobs.block_size
                               : std::min(traits.defaults.block_size, traits.info.max_block_size);
}

void choose_items(LaunchConfig& config, int default_items, std::int64_t bytes, const Knobs& knobs,
                  const Traits& traits) {
  // Half of the 64 registers that each thread of a block of 1,024 can have.
  constexpr std::int64_t batch_bytes = 128;
  const int max_batch = traits.defaults.max_batch;
  if (traits.defaults.aligns_packs && bytes < 16) {
    default_items = std::min(default_items * static_cast<int>(16 / bytes), max_batch);
  }
  config.items = knobs.items_per_thread != 0 ? knobs.items_per_thread : default_items;
  config.batch = static_cast<int>(
      std::clamp<std::int64_t>(batch_bytes / bytes, 1, std::min(config.items, max_batch)));
}

Launch make_launch(const Variant& variant, std::int64_t groups, const Arguments& arguments,
                   const Traits& traits) {
  const std::int64_t most = std::int64_t{traits.info.compute_units} * traits.defaults.grid_per_unit;
  Launch launch{variant, groups, std::min({groups, traits.max_grid, most}), arguments};
  launch.arguments.finish();
  const bool too_large = std::ssize(launch.arguments.bytes()) > traits.max_argument_bytes;
  std::visit([&](auto& kernel) { kernel.config.arguments_in_memory = too_large; }, launch.variant);
  return launch;
}

int power_of_two_up_to(std::int64_t limit) {
  return static_cast<int>(
      std::bit_floor(static_cast<std::uint64_t>(std::clamp<std::int64_t>(limit, 1, INT32_MAX))));
}

int pack_bytes(int alone, const LaunchConfig& config) {
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::max(16, alone / config.block))));
}

void choose_bands(LaunchConfig& config, std::int64_t pack, std::int64_t items,
                  const Traits& traits) {
  // Two streams in one page defeat the prefetcher.
  constexpr std::int64_t page = 4096;
  // Enough that few lines are left half written when the next band has its turn.
  constexpr std::int64_t burst_bytes = 512;
  const int bands = traits.defaults.bands;
  if (config.block > 1 || bands == 1 ||
      pack * std::min<std::int64_t>(items, config.items) < bands * page)
    return;
  config.bands = bands;
  config.burst = static_cast<int>(std::max<std::int64_t>(1, burst_bytes / pack));
}

std::string specialise(const Launch& launch, std::string_view prelude, bool has_f64) {
  Macros out;
  const LaunchConfig& config = config_of(launch.variant);
  out.define("HAS_F64", has_f64);
  out.define("BLOCK", config.block);
  out.define("ITEMS", config.items);
  out.define("BANDS", config.bands);
  out.define("BURST", config.burst);
  out.define("BATCH", config.batch);
  out.define("Index", config.wide_index ? "i64" : "i32");
  out.define("UIndex", config.wide_index ? "u64" : "u32");
  out.define("ARGUMENTS_IN_MEMORY", config.arguments_in_memory);
  const std::string text =
      std::visit([&](const auto& kernel) { return describe(out, kernel); }, launch.variant);
  return concat(out.text(), prelude, kernel_text::index_cl, launch.arguments.declarations(), text);
}

std::string to_string(const Launch& launch) {
  const LaunchConfig& config = config_of(launch.variant);
  std::string kernel;
  if (const auto* move = std::get_if<MoveVariant>(&launch.variant)) {
    kernel = concat("move; items of ", move->cells * move->cell_words * move->word, " B");
  } else if (const auto* custom = std::get_if<CustomVariant>(&launch.variant)) {
    kernel = concat(custom->merging ? "merge " : "reduce ", custom->text->name, "; items of ",
                    custom->pack, custom->across ? " outputs" : " terms");
  } else if (const auto* tile = std::get_if<TransposeVariant>(&launch.variant)) {
    kernel = concat("transpose; items of ", tile->rows, "x", tile->cells, " cells");
  } else if (std::holds_alternative<TileMoveVariant>(launch.variant)) {
    kernel = "move by tiles; items of 16 B";
  } else if (std::holds_alternative<TileReduceVariant>(launch.variant)) {
    kernel = "reduce by tiles; items of 16 B";
  } else if (const auto* segments = std::get_if<SegmentsVariant>(&launch.variant)) {
    kernel = concat(segments->merging ? "merge long segments" : "reduce segments, split by terms",
                    "; columns=", segments->columns);
  } else if (const auto* fixed = std::get_if<InvariantVariant>(&launch.variant)) {
    kernel = concat(fixed->merging ? "merge" : "reduce", " in a fixed order; steps of ",
                    fixed->step, " terms");
  } else if (std::holds_alternative<ExactFallbackVariant>(launch.variant)) {
    kernel = "recount what is in doubt";
  } else {
    const auto& reduce = std::get<ReduceVariant>(launch.variant);
    kernel = concat(reduce.merging ? "merge" : "reduce", "; items of ", reduce.pack.outer, "x",
                    reduce.pack.reduced, "x", reduce.pack.inner, " elements");
  }
  if (launch.ticket_bytes != 0) kernel += "; the last group finishes";
  return concat("launch: ", kernel, "; groups=", launch.groups, " grid=", launch.grid,
                " block_size=", config.block, " items_per_thread=", config.items, "; ",
                config.wide_index ? 64 : 32, "-bit indices\n");
}

}  // namespace flipfold::detail::device
