// The geometry of kernels/custom.cl.
#include <algorithm>
#include <bit>

#include "core/lookahead.hpp"
#include "core/text.hpp"
#include "device/launch.hpp"
#include "device/macros.hpp"
#include "device/partition.hpp"
#include "device/results.hpp"
#include "kernel_text.hpp"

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
  ReduceAxes kept;
  ReduceAxes reduced;
  ValueType x;
  ValueType y;
  std::int64_t x_offset;
  std::int64_t y_offset;
  bool merging;

  bool is_dense(const ReduceAxis& axis) const {
    return axis.source == x.size() && axis.second == y.size();
  }
};

/// What the address of every whole pack of one array is a multiple of.
int alignment_of(const Pass& pass, int pack, Stride<ReduceAxis> side) {
  const bool first = side == &ReduceAxis::source;
  const std::int64_t start =
      first ? pass.x_offset | pack * pass.x.size() : pass.y_offset | pack * pass.y.size();
  return std::min(common_alignment(start, pass.kept, side),
                  common_alignment(0, in_packs(pass.reduced, pack), side));
}

void choose_pack(CustomVariant& variant, const Pass& pass, std::int64_t total_size,
                 const Defaults& defaults) {
  const std::int64_t size = std::max(pass.x.size(), pass.y.size());
  const ReduceAxis& along = pass.reduced.back();
  variant.x_alignment = pass.x.alignment;
  variant.y_alignment = pass.y.alignment;
  variant.across =
      variant.config.block == 1 && pass.is_dense(pass.kept.back()) && volume(pass.reduced) > 0;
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
      std::min({pack_bytes(defaults.row_pack_bytes, variant.config) / size,
                defaults.row_pack_bytes * 8 / total_size,
                variant.text->commutative ? max_commutative_pack : max_ordered_pack, along.extent,
                std::max(along.extent / 4, 16 / size)}));
  if (!defaults.aligns_packs) return;
  for (;; variant.pack /= 2) {
    variant.x_alignment = alignment_of(pass, variant.pack, &ReduceAxis::source);
    variant.y_alignment = alignment_of(pass, variant.pack, &ReduceAxis::second);
    if (variant.pack == 1 || variant.x_alignment == access_bytes(variant.pack * pass.x.size()))
      return;
  }
}

Launch launch_for_pass(const CustomPlan& plan, const Pass& pass, CustomVariant variant,
                       const Operands& operands, const Traits& traits) {
  const std::int64_t total_size = plan.reduction->signature().total.size();
  LaunchConfig& config = variant.config;
  variant.kept_rank = pass.kept.size();
  variant.reduced_rank = pass.reduced.size();
  variant.merging = pass.merging;
  choose_pack(variant, pass, total_size, traits.defaults);
  const std::int64_t pack = variant.pack * std::max(pass.x.size(), pass.y.size());
  choose_items(config, traits.defaults.reduce_items, pack, operands.knobs, traits);
  const ReduceAxes slots = in_packs(pass.kept, variant.across ? variant.pack : 1);
  const ReduceAxes steps = in_packs(pass.reduced, variant.across ? 1 : variant.pack);

  const bool adjacent = steps_are_adjacent(slots, steps);
  const WorkPartition partition = partition_work({.slots = volume(slots),
                                                  .steps = volume(steps),
                                                  .threads = variant.active,
                                                  .items = config.items,
                                                  .item_bytes = pack,
                                                  .step_terms = 1,
                                                  .members_adjacent = adjacent,
                                                  .merging = pass.merging},
                                                 operands.knobs, traits);
  variant.teams = partition.team > 1;
  variant.members_adjacent = adjacent && variant.teams;
  if (variant.text->commutative && !variant.across)
    choose_bands(config, pack, volume(steps), traits);
  config.wide_index =
      std::max({reach(pass.kept, &ReduceAxis::source) + reach(pass.reduced, &ReduceAxis::source),
                reach(pass.kept, &ReduceAxis::second) + reach(pass.reduced, &ReduceAxis::second),
                reach(plan.result, &ResultAxis::destination), volume(pass.reduced),
                partition.groups()}) >= traits.narrow_index_limit;

  const auto ahead = [&](Stride<ReduceAxis> stride) {
    Lookahead walk(pack);
    walk.add(steps, stride);
    walk.add(slots, stride);
    return walk.distance();
  };
  Arguments arguments(config.wide_index);
  arguments.add_i64("destination_offset", operands.destination.offset);
  arguments.add_i64("x_offset", pass.x_offset);
  arguments.add_i64("y_offset", pass.y_offset);
  arguments.add_i64("x_ahead", ahead(&ReduceAxis::source));  // From a pack to the one to prefetch.
  arguments.add_i64("y_ahead", ahead(&ReduceAxis::second));
  // As words, since a user's type may have members that an argument cannot.
  arguments.add_bytes("init", plan.reduction->init(), total_size);
  arguments.add_index("has_init", plan.reduction->init() != nullptr);
  arguments.add_index("outputs", plan.outputs());
  arguments.add_index("slots", volume(slots));
  arguments.add_index("steps", volume(steps));
  partition.add_to(arguments);
  arguments.add_index("kept_extent", pass.kept.back().extent);
  arguments.add_index("reduced_extent", pass.reduced.back().extent);
  arguments.add_axes("SlotAxis", "slot_axes", slots,
                     {{"source", &ReduceAxis::source}, {"second", &ReduceAxis::second}});
  arguments.add_axes("StepAxis", "step_axes", steps,
                     {{"source", &ReduceAxis::source}, {"second", &ReduceAxis::second}});
  add_result_axes(arguments, plan.result);

  Launch launch = make_launch(variant, partition.groups(), arguments, traits);
  launch.second = BufferRole::second_source;
  add_scratch(launch, false, partition.parts, plan.outputs() * total_size);
  return launch;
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
  const std::int64_t largest =
      std::max({types.x.size(), types.y.size(), types.total.size(), types.result().size()});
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
  return {.config = {.block = block},
          .text = text,
          .active = block <= room ? block : power_of_two_up_to(room)};
}

}  // namespace

void add_custom_launches(std::vector<Launch>& launches, const CustomPlan& plan,
                         const Operands& operands, const Traits& traits) {
  const Signature& types = plan.reduction->signature();
  CustomVariant variant = checked_variant(*plan.reduction, operands.knobs, traits);
  variant.result_rank = plan.result.size();
  if (is_half(plan.x)) variant.halves[0] = plan.x.element.dtype;
  if (is_half(plan.y)) variant.halves[1] = plan.y.element.dtype;
  const std::int64_t outputs = plan.outputs();
  if (outputs == 0) return;

  const std::int64_t row = outputs * types.total.size();
  add_passes(launches, row, [&](std::int64_t parts) {
    Pass pass{plan.kept, plan.reduced,           plan.x,
              plan.y,    operands.source.offset, operands.second.offset,
              false};
    if (parts != 0) {  // The one array of states stands for both.
      const std::int64_t size = outputs == 1 ? 0 : types.total.size();
      pass = {{}, {}, types.total, types.total, 0, 0, true};
      pass.kept.push_back({outputs, size, size, 0, 0, 0});
      pass.reduced.push_back({parts, row, row, 0, 0, 0});
    }
    return launch_for_pass(plan, pass, variant, operands, traits);
  });
}

std::string describe(Macros& out, const CustomVariant& custom) {
  const DeviceText& user = *custom.text;
  out.define("State", user.total_type);
  out.define("Result", user.result_type);
  const auto define_input = [&](const char* type, const char* widen, const std::string& own,
                                DType half) {
    const bool widens = half != DType::opaque && !custom.merging;
    out.define(type, custom.merging ? user.total_type : widens ? "u16" : own);
    out.define(widen, widens ? concat("widen_", name(half)) : "");
  };
  define_input("X", "WIDEN_X", user.x_type, custom.halves[0]);
  define_input("Y", "WIDEN_Y", user.y_type, custom.halves[1]);
  out.define("lift_widened(x, y)", custom.merging ? "(x)" : user.lift);
  out.define("finish(total)", user.finish);
  out.define("combine", user.combine);
  out.define("COMMUTATIVE", user.commutative);
  out.define("PACK", custom.pack);
  out.define("PACK_LEVELS", std::countr_zero(static_cast<unsigned>(custom.pack)));
  out.define("X_ALIGNMENT", custom.x_alignment);
  out.define("Y_ALIGNMENT", custom.y_alignment);
  out.define("ACTIVE", custom.active);
  out.define("ACROSS", custom.across);
  out.define("NARROW", custom.narrow);
  out.define("TEAMS", custom.teams);
  out.define("MEMBERS_ADJACENT", custom.members_adjacent);
  return concat(kernel_text::teams_cl, kernel_text::collectives_h, user.code,
                kernel_text::custom_cl);
}

}  // namespace flipfold::detail::device
