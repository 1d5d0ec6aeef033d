#include "device/reduce_pack.hpp"

#include <algorithm>

#include "device/results.hpp"

namespace flipfold::detail::device {
namespace {

/// The lanes of a whole group. A CPU runtime keeps them all on one stack.
constexpr int group_lanes = 32768;
/// The most lanes that a thread folds into one output, which it does as one running total.
constexpr int row_lanes = 256;
/// The most that the kernel keeps in registers, as it should when a slot is a single step.
constexpr std::int64_t register_lanes = 64;
/// A GPU's memory is read and written in sectors, of which four make a cache line.
constexpr std::int64_t sector_bytes = 32;
constexpr std::int64_t line_bytes = 128;
/// Narrower loads than this cost more instructions than a tile does.
constexpr std::int64_t min_access_bytes = 8;

Pack widest_pack(const Pass& pass, const LaunchConfig& config, const Defaults& defaults) {
  const std::int64_t across = pass.kept.back().extent;
  const std::int64_t along = pass.reduced.back().extent;
  const std::int64_t lanes = std::min(defaults.max_lanes, group_lanes / config.block);
  const std::int64_t columns = std::min<std::int64_t>(lanes, defaults.max_columns);
  const std::int64_t wanted = std::min<std::int64_t>(
      {pack_bytes(defaults.row_pack_bytes, config) / pass.size, row_lanes, lanes});
  // How many short things to take side by side: enough to fill the pack, and to make whole loads.
  const auto copies = [&](std::int64_t length, std::int64_t available, std::int64_t full) {
    int count = 1;
    while (2 * count <= available && 2 * count * length <= lanes &&
           (2 * count * length <= full || count * length * pass.size % 16 != 0)) {
      count *= 2;
    }
    return count;
  };

  switch (pass.kind) {
    case ReduceKind::short_rows:
      if (along <= lanes && pass.kept.back().source == along * pass.size) {
        return {.outer = copies(along, across, std::min(wanted, register_lanes)),
                .reduced = static_cast<int>(along)};
      }
      [[fallthrough]];
    case ReduceKind::rows:  // Several packs to a row, so that folding the lanes is a small share.
      return {.reduced = power_of_two_up_to(
                  std::min({wanted, along, std::max<std::int64_t>(along / 4, 16 / pass.size)}))};
    case ReduceKind::narrow_columns:
      if (across <= columns) {
        return {.reduced = copies(across, along, wanted), .inner = static_cast<int>(across)};
      }
      [[fallthrough]];
    case ReduceKind::columns:
      return {.inner = power_of_two_up_to(std::min<std::int64_t>(
                  {pack_bytes(defaults.column_pack_bytes, config) / pass.size, across, columns}))};
    default: return {};
  }
}

/// Halves a pack along its long axis until it is as aligned as its width asks.
Pack narrowed(const Pass& pass, Pack pack) {
  int& length = pack.outer > 1 ? pack.outer : pack.reduced > 1 ? pack.reduced : pack.inner;
  while (length % 2 == 0 && alignment_of(pass, pack) < access_bytes(pack.elements() * pass.size)) {
    length /= 2;
  }
  return pack;
}

/// Whether the results of each whole slot lie side by side.
bool results_make_packs(const ReducePlan& plan, const Pass& pass, const Operator& op,
                        const Pack& pack) {
  const std::int64_t size = size_of(op.output);
  const ResultAxis& inner = plan.result.back();
  return inner.destination == op.results() * size &&
         (op.results() == 1 || plan.pair_stride == size) &&
         (plan.result.size() == 1 ||
          (inner.extent % pack.outputs() == 0 && pass.kept.back().extent % pack.outputs() == 0));
}

/// The bytes that lie side by side among those that neighbouring threads load. They take the axes
/// of the innermost one's role, and then those of the other, if nothing comes between.
std::int64_t contiguous_bytes(const Pass& pass, const Pack& pack) {
  std::int64_t bytes = pass.size;
  const auto follow = [&](const ReduceAxes& axes) {
    int d = axes.size() - 1;
    for (; d >= 0 && axes[d].source == bytes; --d) bytes *= axes[d].extent;
    return d < 0;
  };
  const bool rows = distance(pass.reduced.back()) <= distance(pass.kept.back());
  const bool took_all = follow(rows ? pass.reduced : pass.kept);
  if (rows || took_all || pack.inner == pass.kept.back().extent)
    follow(rows ? pass.kept : pass.reduced);
  return bytes;
}

}  // namespace

Pack choose_pack(const Pass& pass, const LaunchConfig& config, const Defaults& defaults) {
  const Pack widest = widest_pack(pass, config, defaults);
  return defaults.aligns_packs ? narrowed(pass, widest) : widest;
}

int alignment_of(const Pass& pass, const Pack& pack) {
  const std::int64_t bytes = std::int64_t{pack.elements()} * pass.size;
  return std::min(
      common_alignment(pass.source_offset | bytes, slots_of(pass, pack), &ReduceAxis::source),
      common_alignment(0, steps_of(pass, pack), &ReduceAxis::source));
}

SidePack side_pack(const Pass& pass, const Pack& pack, Stride<ReduceAxis> stride, int size,
                   std::int64_t offset, const Defaults& defaults) {
  const auto follows = [&](const ReduceAxis& axis, int extent) {
    return extent == 1 || axis.*stride * pass.size == axis.source * size;
  };
  if (!follows(pass.kept.back(), pack.outputs()) || !follows(pass.reduced.back(), pack.reduced))
    return {};
  if (!defaults.aligns_packs) return {true, 0};
  const std::int64_t bytes = std::int64_t{pack.elements()} * size;
  return {true, std::min(common_alignment(offset | bytes, slots_of(pass, pack), stride),
                         common_alignment(0, steps_of(pass, pack), stride))};
}

bool positions_rise(const Pass& pass) {
  return std::is_sorted(
      pass.reduced.begin(), pass.reduced.end(),
      [](const ReduceAxis& a, const ReduceAxis& b) { return a.position > b.position; });
}

int results_alignment(const ReducePlan& plan, const Pass& pass, const Operator& op,
                      const Pack& pack, std::int64_t start) {
  if (pack.outputs() > 16 || op.with_indices || !results_make_packs(plan, pass, op, pack)) return 0;
  ResultAxes rows = plan.result;
  rows.pop_back();
  const std::int64_t outputs =
      common_alignment(pack.outputs(), slots_of(pass, pack), &ReduceAxis::output);
  const int alignment =
      common_alignment((start + plan.destination_offset) | outputs * plan.result.back().destination,
                       rows, &ResultAxis::destination);
  return alignment > size_of(op.output) ? alignment : 0;
}

bool needs_tiles(const ReducePlan& plan, const Pass& pass, const Operator& op, const Pack& pack,
                 const Defaults& defaults) {
  const std::int64_t access = alignment_of(pass, pack);
  const bool loads_coalesce = access >= min_access_bytes &&
                              std::int64_t{pack.elements()} * pass.size <= 3 * access &&
                              contiguous_bytes(pass, pack) >= line_bytes;

  // Stores matter unless each result has a sector's worth of terms for each of its bytes.
  const std::int64_t result_bytes = std::int64_t{op.results()} * size_of(op.output);
  const bool stores_coalesce =
      pack.outputs() == 1 || plan.terms() * pass.size >= sector_bytes * result_bytes ||
      (results_make_packs(plan, pass, op, pack) && pack.outputs() * result_bytes <= sector_bytes);

  const bool tree_is_wide = pack.outputs() > defaults.max_columns && plan.terms() > pack.reduced;
  return !loads_coalesce || !stores_coalesce || results_are_scattered(plan) || tree_is_wide ||
         (op.has_short_keys() && !positions_rise(pass));
}

}  // namespace flipfold::detail::device
