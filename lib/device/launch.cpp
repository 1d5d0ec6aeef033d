#include "device/launch.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdlib>
#include <cstring>

#include "core/text.hpp"

namespace flipfold::detail::device {
namespace {

/// The `magic` of kernels/index.cl, for indices of `bits` bits.
std::uint64_t division_magic(std::uint64_t divisor, int bits) {
  if (divisor == 0) return 0;
  __extension__ using Wide = unsigned __int128;
  const Wide excess = std::bit_ceil(divisor) - divisor;
  return static_cast<std::uint64_t>((excess << bits) / divisor) + 1;
}

}  // namespace

void Arguments::append(std::uint64_t bits, std::size_t size) {
  assert(size_ + size + sizeof bits <= bytes_.size());
  std::memcpy(&bytes_[size_], &bits, size);
  size_ += size;
  std::memset(&bytes_[size_], 0, sizeof bits);
}

void Arguments::add_divisor(std::int64_t divisor) {
  add_index(divisor);
  add_index(static_cast<std::int64_t>(
      division_magic(static_cast<std::uint64_t>(divisor), wide_index_ ? 64 : 32)));
}

void Arguments::add_small_divisor(std::int64_t divisor) {
  add_small(divisor);
  add_small(ceil_div(std::int64_t{1} << 31, divisor));
}

void Arguments::add_axes(const Axes& axes) {
  for (const Axis& axis : axes) {
    add_divisor(axis.extent);
    add_index(axis.in);
    add_index(axis.out);
  }
}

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
    if (launch.second == Store::destination) launch.second = Store::temporary;
    if (launch.output != Store::destination) continue;
    launch.output = Store::temporary;
    launch.scratch_bytes = call.from_temporary->bytes();
  }
  launches.push_back(move_launch(*call.from_temporary,
                                 {call.operands.destination, {}, call.operands.knobs}, traits));
  launches.back().input = Store::temporary;
}

int block_for(const Traits& traits, const Knobs& knobs) {
  return knobs.block_size != 0 ? knobs.block_size
                               : std::min(traits.defaults.block_size, traits.info.max_block_size);
}

void choose_items(Shaping& shaping, int default_items, std::int64_t bytes, const Knobs& knobs,
                  const Traits& traits) {
  // Half of the 64 registers that each thread of a block of 1,024 can have.
  constexpr std::int64_t batch_bytes = 128;
  const int max_batch = traits.defaults.max_batch;
  if (traits.defaults.aligns_packs && bytes < 16) {
    default_items = std::min(default_items * static_cast<int>(16 / bytes), max_batch);
  }
  shaping.items = knobs.items_per_thread != 0 ? knobs.items_per_thread : default_items;
  shaping.batch = static_cast<int>(
      std::clamp<std::int64_t>(batch_bytes / bytes, 1, std::min(shaping.items, max_batch)));
}

std::int64_t grid_for(std::int64_t groups, const Traits& traits) {
  return std::min({groups, traits.max_grid,
                   std::int64_t{traits.info.compute_units} * traits.defaults.grid_per_unit});
}

int power_of_two_up_to(std::int64_t limit) {
  return static_cast<int>(
      std::bit_floor(static_cast<std::uint64_t>(std::clamp<std::int64_t>(limit, 1, INT32_MAX))));
}

int pack_bytes(int alone, const Shaping& shaping) {
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::max(16, alone / shaping.block))));
}

void choose_bands(Shaping& shaping, std::int64_t pack, std::int64_t items, const Traits& traits) {
  // Two streams in one page defeat the prefetcher.
  constexpr std::int64_t page = 4096;
  // Enough that few lines are left half written when the next band has its turn.
  constexpr std::int64_t burst_bytes = 512;
  const int bands = traits.defaults.bands;
  if (shaping.block > 1 || bands == 1 ||
      pack * std::min<std::int64_t>(items, shaping.items) < bands * page)
    return;
  shaping.bands = bands;
  shaping.burst = static_cast<int>(std::max<std::int64_t>(1, burst_bytes / pack));
}

int common_alignment(std::int64_t offset, const Axes& axes, std::int64_t Axis::* side) {
  std::int64_t bits = offset | 16;
  for (const Axis& axis : axes) bits |= axis.*side;
  return static_cast<int>(bits & -bits);
}

std::int64_t reach(const Axes& axes, std::int64_t Axis::* side) {
  std::int64_t sum = 0;
  for (const Axis& axis : axes) {
    sum += std::abs(axis.*side) * std::max<std::int64_t>(axis.extent - 1, 0);
  }
  return sum;
}

std::string to_string(const Launch& launch) {
  const Shaping& shaping = shaping_of(launch.variant);
  std::string kernel;
  if (const auto* move = std::get_if<MoveVariant>(&launch.variant)) {
    kernel = concat("move; items of ", move->cells * move->cell_words * move->word, " B");
  } else if (const auto* custom = std::get_if<CustomVariant>(&launch.variant)) {
    kernel = concat(custom->merging ? "merge " : "reduce ", custom->text->name, "; items of ",
                    custom->pack, custom->across ? " outputs" : " terms");
  } else if (std::holds_alternative<TileMoveVariant>(launch.variant)) {
    kernel = "move by tiles; items of 16 B";
  } else if (std::holds_alternative<TileReduceVariant>(launch.variant)) {
    kernel = "reduce by tiles; items of 16 B";
  } else if (std::holds_alternative<RecountVariant>(launch.variant)) {
    kernel = "recount what is in doubt";
  } else {
    const auto& reduce = std::get<ReduceVariant>(launch.variant);
    kernel = concat(reduce.merging ? "merge" : "reduce", "; items of ", reduce.pack.outer, "x",
                    reduce.pack.reduced, "x", reduce.pack.inner, " elements");
  }
  if (launch.ticket_bytes != 0) kernel += "; the last group finishes";
  return concat("launch: ", kernel, "; groups=", launch.groups, " grid=", launch.grid,
                " block_size=", shaping.block, " items_per_thread=", shaping.items, "; ",
                shaping.wide_index ? 64 : 32, "-bit indices\n");
}

}  // namespace flipfold::detail::device
