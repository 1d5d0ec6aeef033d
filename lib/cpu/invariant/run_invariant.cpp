#include "cpu/invariant/run_invariant.hpp"

#include <algorithm>
#include <mutex>
#include <span>
#include <vector>

#include "core/lookahead.hpp"
#include "cpu/invariant/fixed_tree.hpp"
#include "cpu/reduce/tile_totals.hpp"
#include "cpu/reduce/tiling.hpp"
#include "cpu/segments/offsets.hpp"

namespace flipfold::detail::cpu {
namespace {

/// As for the panels of a Tiling: a tile's input is long enough for its streams to reach full
/// bandwidth, unless it is read in strips.
constexpr std::int64_t tile_bytes = std::int64_t{4} << 20;
/// Fewer columns than this would use little of each page that is read.
constexpr std::int64_t least_strided_outputs = 64;
constexpr std::int64_t most_segments_at_once = 1024;

/// A segment is folded as a row of its length would be.
ReducePlan as_rows(ReducePlan plan) {
  plan.recipe.selection.segmented = false;
  return plan;
}

std::int64_t choose_width(const ReducePlan& plan, const Reading& reading, const Team& team) {
  const std::int64_t size = size_of(plan.recipe.input);
  const bool in_strips =
      plan.terms() <= std::max(reading.longest_in_strips, most_terms_as_columns) &&
      plan.elements() * size > Lookahead::cached_bytes;
  std::int64_t width = (in_strips ? scratch_tile_bytes : tile_bytes) /
                       std::max<std::int64_t>(plan.terms() * size, 1);
  width = std::min(width, ceil_div(volume(plan.kept), team.jobs_wanted()));
  if (plan.terms() > block_terms) width = 1;  // So that a row is read from end to end.
  if (width >= 16) width = width / 16 * 16;   // A whole number of vectors.
  const bool are_columns = plan.kept.back().source == size;
  return std::clamp(width, are_columns ? least_strided_outputs : 1, reading.width);
}

/// A tile is some consecutive outputs: along the innermost kept axis, or else along the segments.
struct Schedule {
  Schedule(const ReducePlan& original, const Team& team)
      : plan(as_rows(original)),
        reading(reading_of_fold(plan.recipe)),
        is_segmented(original.recipe.selection.segmented),
        tiles(plan.kept),
        across(cut(tiles, tiles.size() - 1,
                   plan.kept.back().output == 1 ? choose_width(plan, reading, team) : 1)),
        segments_at_once(
            is_segmented && plan.segments.output == 1
                ? std::min(most_segments_at_once, ceil_div(plan.outputs(), 4 * team.jobs_wanted()))
                : 1),
        segment_groups(ceil_div(plan.segments.count, segments_at_once)) {}

  std::int64_t width() const { return std::max(across.size, segments_at_once); }
  std::int64_t items() const { return volume(tiles) * segment_groups; }

  ReducePlan plan;
  Reading reading;
  bool is_segmented;
  ReduceAxes tiles;
  Cut across;
  std::int64_t segments_at_once;
  std::int64_t segment_groups;
};

std::int64_t blocks_of(const TermRange& tile) { return ceil_div(tile.count, block_terms); }

class Worker {
 public:
  static std::int64_t scratch_bytes(const Run& run, const Schedule& schedule) {
    return TileTotals<CascadeAccumulator>::scratch_bytes(run, schedule.width()) +
           FixedTree::scratch_bytes(run.plan) + most_blocks_at_once * block_bytes(schedule) +
           Arena::piece_bytes(schedule.width());
  }
  static std::int64_t block_bytes(const Schedule& schedule) {
    return CascadeAccumulator::state_bytes(schedule.plan.recipe, schedule.width());
  }

  Worker(const Run& run, const Schedule& schedule, Arena arena)
      : schedule_(schedule),
        offsets_{run.arrays.offsets, run.plan.segments.stride},
        totals_(run, arena, schedule.width()),
        tree_(run.plan, run.reading, run.arrays, accumulator_.code(), arena),
        block_totals_(arena.take(schedule.width(),
                                 most_blocks_at_once * facts(run.plan.recipe.combine).words)),
        lengths_(reinterpret_cast<std::int64_t*>(arena.take(schedule.width()))) {}

  /// A tile of several blocks goes to `take_long` instead.
  void do_items(std::int64_t first, std::int64_t last, const auto& take_long) {
    const std::int64_t groups = schedule_.segment_groups;
    Odometer at(schedule_.tiles, first / groups);
    for (std::int64_t item = first, group = first % groups; item < last; ++item) {
      const TermRange tile{at.offsets(),
                           scaled(schedule_.across.axis, schedule_.across.count(at), 1), 0,
                           schedule_.plan.terms()};
      if (schedule_.is_segmented) {
        do_segments(tile, group * schedule_.segments_at_once, take_long);
      } else {
        tile.count > block_terms ? take_long(tile) : do_short(tile);
      }
      if (++group < groups) continue;
      group = 0;
      at.advance();
    }
  }

  void do_long(const TermRange& tile) {
    const std::int64_t pitch = block_bytes(schedule_);
    merge_blocks(tile, [&](std::int64_t block) {
      if (block % most_blocks_at_once == 0)
        fold_blocks(block_totals_, tile, block, most_blocks_at_once);
      return block_totals_ + block % most_blocks_at_once * pitch;
    });
  }

  /// Up to `most` of them, from number `first` on. Each has `block_bytes` for its totals.
  void fold_blocks(std::byte* totals, const TermRange& tile, std::int64_t first,
                   std::int64_t most) {
    const std::int64_t skipped = first * block_terms;
    tree_.fold_blocks(totals, block_bytes(schedule_),
                      tile.some_terms(skipped, std::min(most * block_terms, tile.count - skipped)));
  }

  void merge_blocks(const TermRange& tile, const auto& totals_of_block) {
    accumulator_.start(tile.across.extent);
    for (std::int64_t b = 0; b < blocks_of(tile); ++b) accumulator_.merge(totals_of_block(b));
    totals_.finish(tile.start.output, {tile.count});
  }

 private:
  void do_short(const TermRange& tile) {
    accumulator_.start(tile.across.extent);
    if (tree_.takes_in_one_call(tile))
      accumulator_.total_into(totals_.writer().place_of(tile.start.output));
    tree_.fold_block(accumulator_.place_for_totals(), tile);
    totals_.finish(tile.start.output, {tile.count});
  }

  std::int64_t length_of(std::int64_t segment) const {
    return offsets_[segment + 1] - offsets_[segment];
  }

  TermRange segment_of(TermRange tile, std::int64_t segment) const {
    tile.start.output += segment * schedule_.plan.segments.output;
    return tile.some_terms(offsets_[segment], length_of(segment));
  }

  void do_segments(const TermRange& tile, std::int64_t first, const auto& take_long) {
    const std::int64_t last =
        std::min(first + schedule_.segments_at_once, schedule_.plan.segments.count);
    while (first < last) {
      if (length_of(first) > block_terms) {
        take_long(segment_of(tile, first++));
      } else if (tile.across.extent > 1) {
        do_short(segment_of(tile, first++));
      } else {
        first += do_short_segments(tile, first, last);
      }
    }
  }

  /// Takes those up to the next long one, and returns how many that is. Neighbours of one length
  /// are the rows of one panel.
  std::int64_t do_short_segments(const TermRange& tile, std::int64_t first, std::int64_t last) {
    std::int64_t count = 0;
    for (; first + count < last && length_of(first + count) <= block_terms; ++count)
      lengths_[count] = length_of(first + count);
    accumulator_.start(count);
    std::byte* const totals = accumulator_.place_for_totals();
    std::int64_t alike = 0;
    for (std::int64_t i = 0; i < count; i += alike) {
      for (alike = 1; i + alike < count && lengths_[i + alike] == lengths_[i];) ++alike;
      TermRange rows = segment_of(tile, first + i);
      rows.across = scaled(schedule_.plan.reduced.back(), alike, rows.count);
      tree_.fold_block(totals + i * tree_.state_size(), rows);
    }
    totals_.finish(segment_of(tile, first).start.output,
                   alike == count ? TermCounts{lengths_[0]} : TermCounts{0, lengths_});
    return count;
  }

  const Schedule& schedule_;
  Offsets offsets_;
  TileTotals<CascadeAccumulator> totals_;
  CascadeAccumulator& accumulator_ = totals_.accumulator;
  FixedTree tree_;
  std::byte* block_totals_;
  std::int64_t* lengths_;
};

/// Every thread takes some of the blocks of these tiles.
void share_blocks(std::span<const TermRange> tiles, std::int64_t slot_bytes, const Team& team,
                  const auto& make_worker) {
  std::vector<std::int64_t> first_slots{0};
  for (const TermRange& tile : tiles) first_slots.push_back(first_slots.back() + blocks_of(tile));
  const HostBuffer slots(first_slots.back() * slot_bytes);
  team.share(first_slots.back(), [&](int member, std::int64_t first, std::int64_t last) {
    Worker worker = make_worker(member);
    for (std::int64_t slot = first, t = 0; slot < last;) {
      while (slot >= first_slots[t + 1]) ++t;
      const std::int64_t count =
          std::min({most_blocks_at_once, last - slot, first_slots[t + 1] - slot});
      worker.fold_blocks(slots.host + slot * slot_bytes, tiles[t], slot - first_slots[t], count);
      slot += count;
    }
  });
  Worker worker = make_worker(0);
  for (std::size_t t = 0; t < tiles.size(); ++t) {
    worker.merge_blocks(tiles[t], [&](std::int64_t number) {
      return slots.host + (first_slots[t] + number) * slot_bytes;
    });
  }
}

}  // namespace

void run_invariant(const ReducePlan& plan, const Arrays& arrays, const Team& team, bool streams) {
  const Schedule schedule(plan, team);
  const Run run{schedule.plan, schedule.reading, arrays, nullptr, streams};
  const std::int64_t worker_bytes = Worker::scratch_bytes(run, schedule);
  const Scratch scratch(team.size() * worker_bytes);
  const auto make_worker = [&](int member) {
    return Worker(run, schedule, Arena(scratch.data() + member * worker_bytes));
  };

  // A tile with more than a job's share of the elements waits until every thread can help with it.
  const std::int64_t most_alone =
      team.size() == 1 ? INT64_MAX : plan.elements() / team.jobs_wanted();
  std::mutex mutex;
  std::vector<TermRange> shared;
  const auto do_items = [&](int member, std::int64_t first, std::int64_t last) {
    Worker worker = make_worker(member);
    worker.do_items(first, last, [&](const TermRange& tile) {
      if (tile.count * tile.across.extent <= most_alone) return worker.do_long(tile);
      const std::scoped_lock lock(mutex);
      shared.push_back(tile);
    });
  };
  schedule.items() == 1 ? do_items(0, 0, 1) : team.share(schedule.items(), do_items);
  if (!shared.empty()) share_blocks(shared, Worker::block_bytes(schedule), team, make_worker);
}

std::string explain_invariant(const ReducePlan& plan, const Team& team) {
  const Schedule schedule(plan, team);
  return concat("loop: fixed tree", schedule.reading.converts ? ", converted" : "",
                schedule.reading.stages ? ", staged" : "", "; lanes=", schedule.width(),
                " tiles=", schedule.items(), " blocks=", ceil_div(plan.terms(), block_terms));
}

}  // namespace flipfold::detail::cpu
