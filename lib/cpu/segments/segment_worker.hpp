// One thread's side of a reduction over segments. How it takes one depends on its length:
//
//   short    many at once, as the padded rows of one panel; or where they lie, if they are even
//   medium   in the same batch, as a row of its own
//   long     alone, in panels
//   huge     the same, but later, and with every thread taking a part
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cpu/reduce/tile_totals.hpp"
#include "cpu/segments/segment_reader.hpp"

namespace flipfold::detail::cpu {

/// What the threads of a call share.
struct SegmentRun {
  const Run& run;
  const SegmentLayout& layout;
  Offsets offsets;
  std::int64_t least_huge;  ///< In terms.
};

template <class Accumulator>
class SegmentWorker {
 public:
  static std::int64_t scratch_bytes(const SegmentRun& shared) {
    const std::int64_t width = shared.layout.width;
    return TileTotals<Accumulator>::scratch_bytes(shared.run, width) +
           TermReader::scratch_bytes(shared.run.plan.recipe) + 3 * Arena::piece_bytes(width);
  }

  SegmentWorker(const SegmentRun& shared, Arena arena)
      : shared_(shared),
        layout_(shared.layout),
        reading_(shared.run.reading),
        totals_(shared.run, arena, layout_.width),
        reader_(shared.run.plan, layout_, reading_, shared.run.arrays, arena),
        offsets_(reinterpret_cast<std::int64_t*>(arena.take(layout_.width))),
        lengths_(reinterpret_cast<std::int64_t*>(arena.take(layout_.width))),
        counts_(reinterpret_cast<std::int64_t*>(arena.take(layout_.width))) {}

  /// Some segments of one block. It calls `defer(segment)` for each that is huge.
  void do_segments(const ReduceAxis& block, std::int64_t first, std::int64_t last,
                   const auto& defer) {
    const auto alone = [&](std::int64_t segment) {
      if (length_of(segment) >= shared_.least_huge) return defer(segment);
      for (std::int64_t lane = 0; lane < layout_.lanes.extent; lane += layout_.width) {
        if (!start(block, segment, lane)) continue;
        add_part(0, length_of(segment));
        finish();
      }
    };
    if constexpr (requires { &Accumulator::set_row; }) {
      for (; layout_.batch != 0 && first < last; first += layout_.batch)
        do_batch(block, first, std::min(layout_.batch, last - first), alone);
    }
    for (; first < last; ++first) alone(first);
  }

  std::int64_t length_of(std::int64_t segment) const {
    return shared_.offsets[segment + 1] - shared_.offsets[segment];
  }

  /// Starts on one segment's lanes from `lane` on. False if there is nothing to do for them.
  bool start(const ReduceAxis& block, std::int64_t segment, std::int64_t lane) {
    at_ = advanced(block, layout_.lanes, lane);
    at_.output += segment * shared_.run.plan.segments.output;
    segment_ = segment;
    lanes_ = std::min(layout_.width, layout_.lanes.extent - lane);
    if (!totals_.are_wanted(at_.output, lanes_)) return false;
    totals_.accumulator.start(lanes_);
    return true;
  }

  /// Adds that segment's terms from `first` up to `last`.
  void add_part(std::int64_t first, std::int64_t last) {
    const std::int64_t most = layout_.panel_elements / lanes_;
    for (; first < last; first += most) {
      const Panel& panel = reader_.read_part(at_, lanes_, shared_.offsets[segment_], first,
                                             std::min(most, last - first));
      if (layout_.lanes.extent > 1) {
        totals_.accumulator.add_columns(panel);
      } else {
        totals_.accumulator.add_all(panel);
      }
    }
  }

  void finish() { totals_.finish(at_.output, {length_of(segment_)}); }
  Accumulator& accumulator() { return totals_.accumulator; }

 private:
  /// What a segment that is too long for the padded rows costs, in padded elements.
  static constexpr std::int64_t medium_cost = 96;
  static constexpr std::int64_t long_cost = 256;
  static constexpr std::int64_t least_padded = 4;
  static constexpr std::int64_t most_padded = most_pitch / 8;

  std::int64_t choose_padded_length(const Batch& batch, std::int64_t longest) const {
    const std::int64_t lanes = layout_.lanes.extent;
    const std::int64_t rest_cost = lanes == 1 ? medium_cost : long_cost / lanes;
    std::int64_t best = 0;
    std::int64_t least_cost = longest == 0 ? 0 : rest_cost * batch.count;
    for (std::int64_t length = least_padded;
         length <= most_padded && length * batch.count < least_cost; length *= 2) {
      const std::int64_t longer =
          length >= longest ? 0
                            : segment_kernels().count_longer(batch.lengths, batch.count, length);
      const std::int64_t cost = length * batch.count + rest_cost * longer;
      if (cost < least_cost) best = length;
      least_cost = std::min(cost, least_cost);
    }
    return best;
  }

  /// Rows too short for the kernels to take as they are become columns.
  bool goes_as_columns(std::int64_t length, std::int64_t pitch) const {
    if (length <= max_tiny_row) return !(takes_tiny_rows(length) && pitch == length * size());
    return length <= most_transposed && length > reading_.longest_in_strips;
  }
  bool takes_tiny_rows(std::int64_t length) const {
    return requires { &Accumulator::add_tiny_rows; } && reading_.longest_in_strips > 0 &&
           length > 1;
  }
  int size() const { return size_of(shared_.run.plan.recipe.input); }

  void add_rows(const Panel& panel, bool as_columns) {
    if (as_columns) return totals_.accumulator.add_columns(panel);
    if constexpr (requires { &Accumulator::add_tiny_rows; }) {
      if (panel.length <= max_tiny_row) return totals_.accumulator.add_tiny_rows(panel);
    }
    totals_.accumulator.add_rows(panel);
  }

  void do_even(const ReduceAxis& block, std::int64_t output, const Batch& all,
               std::int64_t length) {
    const bool as_columns = goes_as_columns(length, length * size());
    const std::int64_t most =
        reader_.reads_in_place() && !as_columns ? all.count : layout_.tile_elements / length;
    for (std::int64_t done = 0; done < all.count; done += most) {
      const Batch batch{all.offsets + done, nullptr, std::min(most, all.count - done)};
      totals_.accumulator.start(batch.count);
      add_rows(reader_.read_even(block, batch, length, as_columns), as_columns);
      totals_.finish(output + done, {length});
    }
  }

  /// Returns the length past which a segment's result is still to be found.
  std::int64_t do_uneven(const ReduceAxis& block, std::int64_t output, const Batch& all,
                         LengthRange range) {
    const std::int64_t lanes = layout_.lanes.extent;
    const std::int64_t length = choose_padded_length(all, range.most);
    const std::int64_t longest_row = lanes == 1 ? max_row_length : length;
    const std::int64_t pitch = std::max(least_pitch, length * size());
    const bool as_columns = goes_as_columns(length, pitch);
    const std::int64_t most = std::min(scratch_tile_bytes / pitch,
                                       layout_.tile_elements / std::max(length, least_padded)) /
                              lanes;
    for (std::int64_t done = 0; done < all.count; done += most) {
      const Batch batch{all.offsets + done, all.lengths + done, std::min(most, all.count - done)};
      totals_.accumulator.start(batch.count * lanes);
      if (length > 0) add_rows(reader_.read_padded(block, batch, length, as_columns), as_columns);
      for (std::int64_t i = 0; range.most > length && i < batch.count; ++i) {
        if (batch.lengths[i] <= length || batch.lengths[i] > longest_row) continue;
        totals_.accumulator.set_row(
            i, reader_.read_part(block, 1, batch.offsets[i], 0, batch.lengths[i]));
      }
      for (std::int64_t i = 0; lanes > 1 && i < batch.count; ++i)
        std::fill_n(counts_ + i * lanes, lanes, batch.lengths[i]);
      totals_.finish(output + done * lanes,
                     {0, lanes > 1 ? counts_ : batch.lengths, range.least == 0});
    }
    return longest_row;
  }

  void do_batch(const ReduceAxis& block, std::int64_t first, std::int64_t count,
                const auto& alone) {
    const Batch batch{shared_.offsets.dense(first, count + 1, offsets_), lengths_, count};
    const LengthRange range = segment_kernels().measure(lengths_, batch.offsets, count);
    const std::int64_t output = block.output + first * layout_.lanes.extent;
    if (layout_.lanes.extent == 1 && range.least == range.most && range.most > 0 &&
        range.most <= max_row_length)
      return do_even(block, output, batch, range.most);
    const std::int64_t longest = do_uneven(block, output, batch, range);
    for (std::int64_t i = 0; range.most > longest && i < count; ++i) {
      if (lengths_[i] > longest) alone(first + i);
    }
  }

  static constexpr std::int64_t most_transposed = 16;

  const SegmentRun& shared_;
  const SegmentLayout& layout_;
  const Reading& reading_;
  TileTotals<Accumulator> totals_;
  SegmentReader reader_;
  std::int64_t* offsets_;
  std::int64_t* lengths_;
  std::int64_t* counts_;
  /// The one segment that it has started on.
  ReduceAxis at_{};
  std::int64_t segment_ = 0;
  std::int64_t lanes_ = 0;
};

}  // namespace flipfold::detail::cpu
