#include "device/tile.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>
#include "device/macros.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {
namespace {

constexpr std::int64_t chunk_bytes = 16;
constexpr std::int64_t sector_bytes = 32;
constexpr std::int64_t warp_threads = 32;
/// A contiguous piece this long loses little by starting in the middle of a sector.
constexpr std::int64_t long_piece_bytes = 512;
/// Enough to share the cost of locating a start.
constexpr std::int64_t max_stretches = 8;
/// More loads in flight from one thread would cost registers, and so groups on the same unit.
constexpr int max_batch = 4;
/// Smaller tiles are mostly padding, and larger ones overflow a SmallDivisor.
constexpr std::int64_t min_tile_items = 32;
constexpr std::int64_t max_tile_items = 2048;

/// A quarter more than the items, for padding.
std::int64_t stage_bytes(std::int64_t items) { return (items + items / 4 + 1) * chunk_bytes; }

std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return ceil_div(value, unit) * unit;
}

}  // namespace

std::optional<LaunchConfig> tile_config(std::int64_t bytes, std::int64_t other_bytes,
                                        const Knobs& knobs, const Traits& traits) {
  const Defaults& defaults = traits.defaults;
  if (bytes < defaults.tiled_bytes) return std::nullopt;
  LaunchConfig config{.block = block_for(traits, knobs), .items = knobs.items_per_thread};
  const auto fits = [&] {
    const std::int64_t items = std::int64_t{config.block} * config.items;
    return items <= max_tile_items && stage_bytes(items) + other_bytes <= traits.local_bytes;
  };
  if (config.items == 0) {
    // A small array has smaller tiles, so that each unit gets one.
    const std::int64_t each = bytes / (chunk_bytes * config.block * traits.info.compute_units);
    config.items = std::min(defaults.tile_items, power_of_two_up_to(each));
    while (config.items > 1 && !fits()) config.items /= 2;
  }
  config.batch = std::min(config.items, max_batch);
  if (!fits() || std::int64_t{config.block} * config.items < min_tile_items) return std::nullopt;
  return config;
}

Tile::Tile(const TileAxes& axes, int kept_rank, std::int64_t offset, int element_bytes,
           const LaunchConfig& config)
    : axes_(axes),
      kept_rank_(kept_rank),
      offset_(offset),
      element_bytes_(element_bytes),
      max_items_(std::int64_t{config.block} * config.items),
      in_order_(sorted(0, axes.size(), &TileAxis::source)) {
  lay_out();
}

AxisOrder Tile::sorted(int begin, int end, std::int64_t TileAxis::* stride) const {
  Axes<int> numbers;
  for (int d = begin; d < end; ++d) numbers.push_back(d);
  sort_axes(numbers, [&](int d) { return -std::abs(axes_[d].*stride); });
  AxisOrder order;
  for (const int d : numbers) order.push_back(d);
  return order;
}

AxisOrder Tile::spanned(AxisOrder order) const {
  AxisOrder found;
  for (int i = 0; i < order.rank; ++i) {
    if (axes_[order[i]].span > 1) found.push_back(order[i]);
  }
  return found;
}

std::int64_t Tile::volume(int begin, int end) const {
  std::int64_t product = 1;
  for (int d = begin; d < end; ++d) product *= axes_[d].span;
  return product;
}

std::int64_t Tile::count(int begin, int end) const {
  std::int64_t product = 1;
  for (int d = begin; d < end; ++d) product *= ceil_div(axes_[d].extent, axes_[d].span);
  return product;
}

void Tile::read_in(AxisOrder order) {
  std::int64_t left = warp_threads;
  std::int64_t most = 0;
  for (int i = 0; i < order.rank && left > 1; ++i) {
    const std::int64_t threads = std::min(axes_[order[i]].extent, left);
    if (threads > most) lane_axis_ = order[i];
    most = std::max(most, threads);
    left /= threads;
  }
}

bool Tile::crowds_banks(std::int64_t stride) const {
  return stride % std::max(8 * element_bytes_, 16) == 0;
}

bool Tile::lay_out() {
  std::int64_t run_bytes = element_bytes_;
  std::int64_t first_run = offset_;
  std::int64_t steps = chunk_bytes;  // Its low bit divides every distance between runs.
  in_run_ = 0;
  run_order_ = {};
  for (int i = 0; i < in_order_.rank; ++i) {
    const int d = in_order_[i];
    TileAxis& axis = axes_[d];
    const std::int64_t stride = std::abs(axis.source);
    axis.staged = 0;
    if (axis.span == 1) {
      steps |= stride;
    } else if (run_order_.rank > 0 || stride > run_bytes + sector_bytes ||
               (d == lane_axis_ && i > 0 && crowds_banks(stride))) {
      steps |= stride;
      run_order_.push_back(d);
    } else {
      in_run_ |= 1U << d;
      axis.staged = axis.source;
      run_bytes += (axis.span - 1) * stride;
      if (axis.span < axis.extent) steps |= axis.span * stride;
      if (axis.source < 0) first_run -= (axis.span - 1) * stride;
      if (axis.source < 0 && axis.span < axis.extent) steps |= axis.extent * stride;
    }
  }
  const std::int64_t lead = chunk_bytes - access_bytes(first_run | steps);
  chunks_ = ceil_div(lead + run_bytes, chunk_bytes);

  // An odd number of words from one run to the next puts each in another bank.
  const bool across_runs = lane_axis_ >= 0 && (in_run_ >> lane_axis_ & 1) == 0;
  grain_ = across_runs && run_order_.rank > 0 ? std::max(4, element_bytes_) : 16;
  std::int64_t used = chunks_ * chunk_bytes + (grain_ < chunk_bytes ? lead : 0);
  runs_ = 1;
  for (int i = 0; i < run_order_.rank; ++i) {
    TileAxis& axis = axes_[run_order_[i]];
    axis.staged = used + ((axis.source - used) & (grain_ - 1));
    if (run_order_[i] == lane_axis_ && axis.staged % (2 * grain_) == 0) axis.staged += grain_;
    used = axis.staged * axis.span;
    runs_ *= axis.span;
  }
  return runs_ * chunks_ <= max_items_ && used + chunk_bytes <= stage_bytes(max_items_);
}

/// What a span should be a multiple of, for short pieces to start on a sector on both sides.
std::int64_t Tile::granule(int d, std::int64_t span) const {
  std::int64_t unit = 1;
  for (const std::int64_t stride : {std::abs(axes_[d].source), std::abs(axes_[d].destination)}) {
    if (stride * span <= long_piece_bytes)
      unit = std::max(unit, sector_bytes / std::gcd(sector_bytes, stride));
  }
  return unit;
}

void Tile::extend(int d, std::int64_t wanted) {
  TileAxis& axis = axes_[d];
  const std::int64_t before = axis.span;
  const std::int64_t max_elements = max_items_ * chunk_bytes / element_bytes_;
  std::int64_t span = std::min({round_up(wanted, granule(d, wanted)), axis.extent,
                                before * max_elements / volume(0, axes_.size())});
  if (d < kept_rank_) span = std::min(span, before * max_outputs_ / volume(0, kept_rank_));
  for (; span > before; span -= ceil_div(span, 16)) {
    const std::int64_t unit = granule(d, span);
    if (span < axis.extent && span > unit) span -= span % unit;
    axis.span = std::max(span, before);
    if (lay_out()) return;
  }
  if (std::exchange(axis.span, before) != before) lay_out();
}

void Tile::grow(AxisOrder order, std::int64_t elements) {
  std::int64_t inner = 1;
  for (int i = 0; i < order.rank && inner < elements; ++i) {
    const TileAxis& axis = axes_[order[i]];
    extend(order[i], ceil_div(elements, inner));
    inner *= axis.span;
  }
}

void Tile::grow_for_transpose(std::int64_t result_bytes) {
  const AxisOrder out_order = sorted(0, kept_rank_, &TileAxis::destination);
  for (std::int64_t bytes = sector_bytes; bytes <= long_piece_bytes; bytes *= 2) {
    grow(in_order_, ceil_div(bytes, element_bytes_));
    grow(out_order, ceil_div(bytes, result_bytes));
  }
}

void Tile::balance() {
  for (int d = 0; d < axes_.size(); ++d) {
    TileAxis& axis = axes_[d];
    const std::int64_t before = axis.span;
    const std::int64_t even = ceil_div(axis.extent, ceil_div(axis.extent, before));
    axis.span = std::min(before, round_up(even, granule(d, even)));
    if (axis.span == before || lay_out()) continue;
    axis.span = before;
    lay_out();
  }
}

Stretches Tile::cut(AxisOrder order, std::int64_t threads) {
  const std::int64_t places = volume(0, kept_rank_);
  const std::int64_t wanted = std::min(ceil_div(places, threads), max_stretches);
  // The outermost axis that is long enough keeps a warp's stores side by side.
  int chosen = order[order.rank - 1];
  for (int i = order.rank - 1; i >= 0 && axes_[chosen].span < std::min(wanted, max_stretches / 2);
       --i) {
    if (axes_[order[i]].span > axes_[chosen].span) chosen = order[i];
  }
  TileAxis& axis = axes_[chosen];
  axis.starts = ceil_div(axis.span, wanted);
  return {chosen, static_cast<int>(ceil_div(axis.span, axis.starts)),
          places / axis.span * axis.starts};
}

Tile::Bounds Tile::bounds() const {
  Bounds found{offset_, offset_ + element_bytes_, offset_};
  for (const TileAxis& axis : axes_) {
    (axis.source < 0 ? found.low : found.high) += (axis.extent - 1) * axis.source;
    found.middle_chunk += axis.extent / 2 * axis.source;
  }
  found.middle_chunk -= found.middle_chunk % chunk_bytes;
  return found;
}

bool Tile::is_usable() const {
  const auto [low, high, middle_chunk] = bounds();
  return middle_chunk >= low && middle_chunk + chunk_bytes <= high &&
         4 * volume(0, axes_.size()) * element_bytes_ >= runs_ * chunks_ * chunk_bytes;
}

std::int64_t Tile::reach() const {
  std::int64_t in = 0;
  std::int64_t out = 0;
  std::int64_t elements = 1;
  for (const TileAxis& axis : axes_) {  // Threads locate a tile's places past the array's edge too.
    in += (axis.extent + axis.span) * std::abs(axis.source);
    out += (axis.extent + axis.span) * std::abs(axis.destination);
    elements *= axis.extent;
  }
  return std::max({in, out, elements});
}

TileShape Tile::shape() const {
  return {.rank = axes_.size(),
          .kept_rank = kept_rank_,
          .stage_bytes = static_cast<int>(stage_bytes(max_items_)),
          .grain = grain_,
          .in_run = in_run_,
          .run_order = run_order_};
}

void Tile::add_to(Arguments& arguments) const {
  const auto [low, high, middle_chunk] = bounds();
  const std::int64_t base = low - low % chunk_bytes;
  std::int64_t inner_low = round_up(low, chunk_bytes);
  std::int64_t inner_high = high - high % chunk_bytes - element_bytes_;
  for (const TileAxis& axis : axes_)
    (axis.source < 0 ? inner_low : inner_high) -= (axis.span - 1) * axis.source;
  arguments.add_struct("Tiling", "tiling", [&, low = low, high = high, middle = middle_chunk] {
    arguments.add_i64("base", base);  // A multiple of 16, which the offsets below count from.
    arguments.add_index("first", offset_ - base);  // The element with index 0.
    // No byte outside these is read.
    arguments.add_index("low", low - base);
    arguments.add_index("high", high - base);
    // A tile whose first element lies between these has no chunk outside those.
    arguments.add_index("inner_low", inner_low - base);
    arguments.add_index("inner_high", inner_high - base);
    arguments.add_index("any_chunk", middle - base);  // To load in place of one that is outside.
    arguments.add_index("items", runs_ * chunks_);
    arguments.add_small_divisor("chunks", chunks_);  // The most that a run has.
    arguments.add_structs("TileAxis", "axes", axes_, [&](const TileAxis& axis) {
      arguments.add_divisor("tiles", ceil_div(axis.extent, axis.span));
      arguments.add_index("extent", axis.extent);
      arguments.add_index("source", axis.source);
      arguments.add_index("destination", axis.destination);
      arguments.add_index("number", axis.number);
      arguments.add_small_divisor("span", axis.span);
      arguments.add_small_divisor("starts", axis.starts != 0 ? axis.starts : axis.span);
      arguments.add_i32("staged", axis.staged);
    });
  });
}

std::string describe(Macros& out, const TileShape& tile) {
  out.define("RANK", tile.rank);
  out.define("KEPT_RANK", tile.kept_rank);
  out.define("STAGE_BYTES", tile.stage_bytes);
  out.define("GRAIN", tile.grain);
  out.define("IN_RUN", tile.in_run);
  out.define_order("RUN_ORDER", tile.run_order);
  return std::string(kernel_text::tile_cl);
}

}  // namespace flipfold::detail::device
