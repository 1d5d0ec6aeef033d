// The geometry of kernels/move.cl.
#include <algorithm>
#include <cstdlib>

#include "core/lookahead.hpp"
#include "device/launch.hpp"
#include "device/macros.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {
namespace {

/// How many cells share one search for their place, in a row with gaps.
constexpr int strided_cells = 64;
/// A pack is unrolled, so one of more words than this is wide only by being a cache line.
constexpr int most_pack_words = 32;
constexpr std::int64_t cache_line = 64;

/// A move with its place in the buffers.
struct Sides {
  std::int64_t source_offset;
  std::int64_t destination_offset;
  MoveAxes axes;
  std::int64_t cell;
};

/// The widest word that a shuffled cell's order keeps in one piece.
int order_granularity(const Move& move) {
  int bits = 8;
  for (int i = 0; move.shuffled && i < move.cell; ++i) {
    if (i == 0 || move.order[i] != move.order[i - 1] + 1) bits |= i | move.order[i];
  }
  return bits & -bits;
}

/// Chooses the word, and describes the cell in words. A run is planned in bytes; its cell becomes
/// the widest word that divides it.
void choose_words(MoveVariant& variant, Sides& sides, const Move& move) {
  const bool runs = move.kind == MoveKind::runs;
  const std::int64_t whole = runs ? sides.axes.back().extent : sides.cell;
  if (runs) sides.axes.pop_back();
  const int word =
      std::min({order_granularity(move),
                common_alignment(sides.source_offset | whole, sides.axes, &MoveAxis::source),
                common_alignment(sides.destination_offset, sides.axes, &MoveAxis::destination)});
  if (runs) {
    sides.axes.push_back({whole / word, word, word});
    sides.cell = word;
  }
  variant.word = word;
  variant.cell_words = static_cast<int>(sides.cell / word);
  for (int w = 0, byte = 0; w < variant.cell_words; ++w, byte += word) {
    variant.order[w] = static_cast<std::uint8_t>(move.shuffled ? move.order[byte] / word : w);
  }
}

/// A power of two of cells: as many as fit the wanted width, or more if that makes whole loads.
int cells_per_pack(const Sides& sides, int word, int wanted_bytes) {
  const int most_bytes =
      std::max(max_shuffled_cell, std::min(wanted_bytes, most_pack_words * word));
  int cells = 1;
  for (; 2 * std::int64_t{cells} <= sides.axes.back().extent; cells *= 2) {
    const std::int64_t bytes = cells * sides.cell;
    if (2 * bytes > most_bytes || (2 * bytes > wanted_bytes && bytes % 16 == 0)) break;
  }
  return cells;
}

/// Streaming stores take whole lines in any order, which frees the reads to rise through memory.
void read_forwards(Sides& sides) {
  for (int d = 0; d + 1 < sides.axes.size(); ++d) {
    MoveAxis& axis = sides.axes[d];
    if (axis.source >= 0 || sides.axes.back().source < 0) continue;
    sides.source_offset += (axis.extent - 1) * axis.source;
    sides.destination_offset += (axis.extent - 1) * axis.destination;
    axis = scaled(axis, axis.extent, -1);
  }
}

/// What the addresses of whole packs of `cells` cells are multiples of.
struct Alignments {
  int source;
  int destination;
};

Alignments alignments(const Sides& sides, int cells) {
  const MoveAxes axes = in_packs(sides.axes, cells);
  const bool mirrored = sides.axes.back().source < 0;
  const std::int64_t pack = cells * sides.cell;
  const std::int64_t first_pack = sides.source_offset + (mirrored ? sides.cell - pack : 0);
  return {common_alignment(first_pack | pack, axes, &MoveAxis::source),
          common_alignment(sides.destination_offset | pack, axes, &MoveAxis::destination)};
}

int choose_cells(const Sides& sides, bool gaps, const MoveVariant& variant,
                 const Defaults& defaults) {
  const LaunchConfig& config = variant.config;
  // With gaps, neighbouring threads take neighbouring cells; a thread with no neighbours takes
  // several.
  if (gaps) return config.block == 1 && sides.axes.back().extent > 1 ? strided_cells : 1;
  // Intel's runtime is slow at a swap, or a shuffle of cells, that is wider than a line.
  const bool plain = !variant.swap && variant.cell_words == 1;
  const int wanted = std::min(defaults.move_pack_bytes, plain ? INT32_MAX : max_shuffled_cell);
  int cells = cells_per_pack(sides, variant.word, pack_bytes(wanted, config));
  for (; defaults.aligns_packs && cells > 1; cells /= 2) {
    const Alignments aligned = alignments(sides, cells);
    if (std::min(aligned.source, aligned.destination) == access_bytes(cells * sides.cell)) break;
  }
  return cells;
}

/// The move with the words of its cell as axes too, which are read off the cell's order.
Words words_of(const Sides& sides, const MoveVariant& variant) {
  const std::int64_t word = variant.word;
  const auto source = [&](std::int64_t w) { return variant.order[w] * word; };
  MoveAxes cell;
  for (std::int64_t step = 1; step < variant.cell_words; step *= cell.back().extent) {
    const std::int64_t stride = source(step) - source(0);
    std::int64_t extent = 2;
    while (extent * step < variant.cell_words &&
           source(extent * step) == source(0) + extent * stride)
      ++extent;
    cell.push_back({extent, stride, step * word});
  }
  Words words{sides.axes, variant.word, sides.source_offset + source(0), sides.destination_offset};
  for (; !cell.empty(); cell.pop_back()) words.axes.push_back(cell.back());
  merge_axes(words.axes);
  return words;
}

/// Whether a copy's packs would waste most of each sector, or be too narrow to keep memory busy.
bool needs_tiles(const Move& move, const Sides& sides, const MoveVariant& variant,
                 const Alignments& aligned) {
  if (move.mode != MoveMode::copy) return false;
  const std::int64_t access = std::min(aligned.source, aligned.destination);
  // An item of several accesses stores a part of each sector at a time. That is worth it to move
  // narrow words in wide accesses, since a tile takes its words one by one.
  const int most_accesses = access == 16 || variant.word < 4 ? 3 : 1;
  return move.kind == MoveKind::transposed || access < 4 ||
         variant.cells * sides.cell > most_accesses * access;
}

}  // namespace

Launch move_launch(const Move& move, const Operands& operands, const Traits& traits) {
  if (auto transposed = transpose_launch(move, operands, traits)) return *transposed;
  const Defaults& defaults = traits.defaults;
  Sides sides{operands.source.offset + move.source_offset,
              operands.destination.offset + move.destination_offset, move.axes, move.cell};
  MoveAxes& axes = sides.axes;
  MoveVariant variant{.config = {.block = block_for(traits, operands.knobs)},
                      .rank = axes.size(),
                      .swap = move.mode == MoveMode::swap};
  LaunchConfig& config = variant.config;
  choose_words(variant, sides, move);
  config.wide_index = std::max({reach(axes, &MoveAxis::source), reach(axes, &MoveAxis::destination),
                                volume(axes)}) >= traits.narrow_index_limit;

  const MoveAxis row = axes.back();
  const bool gaps = row.destination != sides.cell || std::abs(row.source) != sides.cell;
  variant.cells = choose_cells(sides, gaps, variant, defaults);
  variant.strided = gaps && variant.cells > 1;
  variant.mirrored = !gaps && row.source < 0 && variant.cells > 1;
  const Alignments aligned = alignments(sides, variant.cells);
  if (move.bytes() >= defaults.tiled_bytes && needs_tiles(move, sides, variant, aligned)) {
    if (auto tiled = tile_move_launch(words_of(sides, variant), operands.knobs, traits))
      return *tiled;
  }
  axes.back() = in_chunks(row, variant.cells);

  variant.streaming = move.mode == MoveMode::copy && !gaps && aligned.destination == 16 &&
                      move.bytes() >= defaults.streaming_bytes &&
                      row.extent * sides.cell >= 4 * cache_line;
  if (variant.streaming) read_forwards(sides);
  const bool aligns = defaults.aligns_packs && !variant.strided;
  variant.in_alignment = aligns ? aligned.source : variant.word;
  variant.out_alignment = aligns || variant.streaming ? aligned.destination : variant.word;
  const std::int64_t pack = variant.cells * sides.cell;
  choose_items(config, defaults.move_items, variant.swap ? 2 * pack : pack, operands.knobs, traits);
  choose_bands(config, pack, config.items, traits);

  const std::int64_t groups = ceil_div(volume(axes), std::int64_t{config.block} * config.items);
  const auto ahead = [&](Stride<MoveAxis> stride) {
    Lookahead walk(pack);
    walk.add(axes, stride);
    return walk.distance();
  };
  Arguments arguments(config.wide_index);
  arguments.add_i64("destination_offset", sides.destination_offset);
  arguments.add_i64("source_offset", sides.source_offset);
  // From an item to the one to prefetch.
  arguments.add_i64("destination_ahead", ahead(&MoveAxis::destination));
  arguments.add_i64("source_ahead", ahead(&MoveAxis::source));
  arguments.add_index("groups", groups);
  arguments.add_index("items", volume(axes));
  arguments.add_index("row_cells", row.extent);
  arguments.add_index("source_step", row.source);  // From cell to cell.
  arguments.add_index("destination_step", row.destination);
  arguments.add_axes("MoveAxis", "axes", axes,  // The last steps from pack to pack.
                     {{"source", &MoveAxis::source}, {"destination", &MoveAxis::destination}});

  Launch launch = make_launch(variant, groups, arguments, traits);
  launch.has_strided_side = gaps;
  return launch;
}

std::string describe(Macros& out, const MoveVariant& move) {
  // Not an array, whose initialiser crashes Mesa 22.3's compiler.
  std::string order;
  for (int w = 0; w < move.cell_words; ++w) {
    if (move.order[w] != w) order += concat("(i) == ", w, " ? ", int{move.order[w]}, " : ");
  }
  out.define("Word", unsigned_name(move.word));
  out.define("CELL_WORDS", move.cell_words);
  out.define("CELLS", move.cells);
  out.define("ORDER(i)", "(", order, "(i))");
  out.define("MIRRORED", move.mirrored);
  out.define("STRIDED", move.strided);
  out.define("STREAMING", move.streaming);
  out.define("SWAP", move.swap);
  out.define("IN_ALIGNMENT", move.in_alignment);
  out.define("OUT_ALIGNMENT", move.out_alignment);
  return std::string(kernel_text::move_cl);
}

}  // namespace flipfold::detail::device
