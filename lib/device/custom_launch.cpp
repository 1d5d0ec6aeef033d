// The geometry of kernels/custom.cl.
#include <algorithm>
#include <cstring>

#include "core/lookahead.hpp"
#include "core/text.hpp"
#include "device/launch.hpp"
#include "device/shares.hpp"

namespace flipfold::detail::device {
namespace {

/// A pack's tree is unrolled. One that keeps order does not vectorise, and gains little from width.
constexpr std::int64_t max_commutative_pack = 64;
constexpr std::int64_t max_ordered_pack = 16;
/// Columns so few that their totals can stay in registers.
constexpr std::int64_t max_narrow_pack = 16;
/// One value for each thread of a group. A CPU runtime keeps several such on one stack.
constexpr std::int64_t max_group_bytes = std::int64_t{512} << 10;

/// What one pass reads: the caller's arrays, or the totals of the pass before.
struct Pass {
  Axes kept;
  Axes reduced;
  ValueType x;
  ValueType y;
  std::int64_t x_offset;
  std::int64_t y_offset;
  bool merging;

  bool is_dense(const Axis& axis) const { return axis.in == x.size() && axis.out == y.size(); }
};

Axes in_packs(Axes axes, std::int64_t pack) {
  axes.back() = in_chunks(axes.back(), pack);
  return axes;
}

/// What the address of every whole pack of one array is a multiple of.
int alignment_of(const Pass& pass, int pack, std::int64_t Axis::* side) {
  const bool first = side == &Axis::in;
  const std::int64_t start =
      first ? pass.x_offset | pack * pass.x.size() : pass.y_offset | pack * pass.y.size();
  return std::min(common_alignment(start, pass.kept, side),
                  common_alignment(0, in_packs(pass.reduced, pack), side));
}

void choose_pack(CustomVariant& variant, const Pass& pass, std::int64_t total_size,
                 const Defaults& defaults) {
  const std::int64_t size = std::max(pass.x.size(), pass.y.size());
  const Axis& along = pass.reduced.back();
  variant.x_alignment = pass.x.alignment;
  variant.y_alignment = pass.y.alignment;
  variant.across =
      variant.shaping.block == 1 && pass.is_dense(pass.kept.back()) && volume(pass.reduced) > 0;
  if (variant.across) {
    variant.pack = power_of_two_up_to(defaults.column_pack_bytes / std::max(size, total_size));
    variant.narrow =
        pass.kept.back().extent <= std::min<std::int64_t>(variant.pack, max_narrow_pack);
    if (variant.narrow) variant.pack = static_cast<int>(pass.kept.back().extent);
    return;
  }
  if (!pass.is_dense(along)) return;

  // Several packs to a row, since a partial one is taken a term at a time.
  variant.pack = power_of_two_up_to(
      std::min({pack_bytes(defaults.row_pack_bytes, variant.shaping) / size,
                defaults.row_pack_bytes * 8 / total_size,
                variant.text->commutative ? max_commutative_pack : max_ordered_pack, along.extent,
                std::max(along.extent / 4, 16 / size)}));
  if (!defaults.aligns_packs) return;
  for (;; variant.pack /= 2) {
    variant.x_alignment = alignment_of(pass, variant.pack, &Axis::in);
    variant.y_alignment = alignment_of(pass, variant.pack, &Axis::out);
    if (variant.pack == 1 || variant.x_alignment == access_bytes(variant.pack * pass.x.size()))
      return;
  }
}

void add_init(Arguments& arguments, const CustomReduction& reduction) {
  const std::int64_t size = reduction.signature().total.size();
  const auto* const bytes = static_cast<const std::byte*>(reduction.init());
  for (std::int64_t at = 0; at < size; at += 8) {
    std::uint64_t word = 0;
    if (bytes != nullptr) std::memcpy(&word, bytes + at, std::min<std::int64_t>(8, size - at));
    arguments.add_64_bits(word);
  }
  arguments.add_index(bytes != nullptr ? 1 : 0);
}

Launch choose_launch(const CustomPlan& plan, const Pass& pass, CustomVariant variant,
                     const Operands& operands, const Traits& traits) {
  const std::int64_t total_size = plan.reduction->signature().total.size();
  Shaping& shaping = variant.shaping;
  variant.kept_rank = pass.kept.size();
  variant.reduced_rank = pass.reduced.size();
  variant.merging = pass.merging;
  choose_pack(variant, pass, total_size, traits.defaults);
  const std::int64_t pack = variant.pack * std::max(pass.x.size(), pass.y.size());
  choose_items(shaping, traits.defaults.reduce_items, pack, operands.knobs, traits);
  const Axes slots = in_packs(pass.kept, variant.across ? variant.pack : 1);
  const Axes steps = in_packs(pass.reduced, variant.across ? 1 : variant.pack);

  const bool adjacent = steps_are_adjacent(slots, steps);
  const Shares shares = share({.slots = volume(slots),
                               .steps = volume(steps),
                               .threads = variant.active,
                               .items = shaping.items,
                               .item_bytes = pack,
                               .step_terms = 1,
                               .members_adjacent = adjacent,
                               .merging = pass.merging},
                              operands.knobs, traits);
  variant.teams = shares.team > 1;
  variant.members_adjacent = adjacent && variant.teams;
  if (variant.text->commutative && !variant.across)
    choose_bands(shaping, pack, volume(steps), traits);
  shaping.wide_index = std::max({reach(pass.kept, &Axis::in) + reach(pass.reduced, &Axis::in),
                                 reach(pass.kept, &Axis::out) + reach(pass.reduced, &Axis::out),
                                 reach(plan.result, &Axis::out), volume(pass.reduced),
                                 shares.groups()}) >= traits.narrow_index_limit;

  Arguments arguments(shaping.wide_index);
  for (const std::int64_t offset : {operands.destination.offset, pass.x_offset, pass.y_offset}) {
    arguments.add_64_bits(static_cast<std::uint64_t>(offset));
  }
  for (const auto side : {&Axis::in, &Axis::out}) {
    Lookahead walk(pack);
    walk.add(steps, side);
    walk.add(slots, side);
    arguments.add_64_bits(static_cast<std::uint64_t>(walk.distance()));
  }
  add_init(arguments, *plan.reduction);
  for (const std::int64_t index : {plan.outputs(), volume(slots), volume(steps)})
    arguments.add_index(index);
  shares.add_to(arguments);
  arguments.add_index(pass.kept.back().extent);
  arguments.add_index(pass.reduced.back().extent);
  for (const Axes* const axes : {&slots, &steps, &plan.result}) arguments.add_axes(*axes);
  shaping.arguments_in_memory = std::ssize(arguments.bytes()) > traits.max_argument_bytes;
  return {.variant = variant,
          .groups = shares.groups(),
          .grid = grid_for(shares.groups(), traits),
          .arguments = arguments,
          .scratch_bytes = shares.parts == 1 ? 0 : shares.parts * plan.outputs() * total_size};
}

/// What every pass shares. It refuses what the device cannot do.
CustomVariant checked_variant(const CustomReduction& reduction, const Knobs& knobs,
                              const Traits& traits) {
  const DeviceInfo& device = traits.info;
  const Signature& types = reduction.signature();
  const DeviceText* const text = reduction.device_text();
  if (text == nullptr) {
    throw Unsupported(concat("a reduction of lambdas runs only on cpu, and the arrays are on ",
                             device.id, "; define it with FLIPFOLD_REDUCTION"));
  }
  if (text->uses_f64 && !device.has_f64) {
    throw Unsupported(concat(text->name, " uses double, or a literal of it such as 0.5, which ",
                             device.id, " (", device.name, ") lacks"));
  }
  const std::int64_t largest = std::max({types.x.size(), types.y.size(), types.total.size()});
  if (largest > max_total_bytes) {
    throw Unsupported(concat(text->name, " has a type of ", largest,
                             " bytes, and a device takes at most ", max_total_bytes));
  }
  const int block = block_for(traits, knobs);
  if (block * largest > max_group_bytes) {
    refuse("block_size is ", block, ", but on ", device.id, " this kernel allows 1 to ",
           max_group_bytes / largest);
  }
  const std::int64_t room = traits.local_bytes / types.total.size();
  return {.shaping = {.block = block},
          .text = text,
          .active = block <= room ? block : power_of_two_up_to(room)};
}

}  // namespace

void add_custom_launches(std::vector<Launch>& launches, const CustomPlan& plan,
                         const Operands& operands, const Traits& traits) {
  const Signature& types = plan.reduction->signature();
  CustomVariant variant = checked_variant(*plan.reduction, operands.knobs, traits);
  variant.result_rank = plan.result.size();
  const std::int64_t outputs = plan.outputs();
  if (outputs == 0) return;

  Pass pass{plan.kept, plan.reduced,           types.x,
            types.y,   operands.source.offset, operands.second.offset,
            false};
  for (Store input = Store::source;; input = launches.back().output) {
    Launch& launch = launches.emplace_back(choose_launch(plan, pass, variant, operands, traits));
    launch.input = input;
    launch.second = pass.merging ? input : Store::second_source;
    if (launch.scratch_bytes == 0) return;
    launch.output = totals_after(input);

    // The totals lie as a dense [parts][outputs].
    const std::int64_t size = outputs == 1 ? 0 : types.total.size();
    const std::int64_t row = outputs * types.total.size();
    pass = {{}, {}, types.total, types.total, 0, 0, true};
    pass.kept.push_back({outputs, size, size});
    pass.reduced.push_back({launch.scratch_bytes / row, row, row});
  }
}

}  // namespace flipfold::detail::device
