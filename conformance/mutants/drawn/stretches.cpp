#include "stretches.hpp"

#include <algorithm>

namespace flipfold::drawn {
namespace {

using enum Fault;

Stretches pieces(std::int64_t terms, std::int64_t size) {
  Stretches all;
  for (std::int64_t first = 0; first < terms; first += size) {
    all.push_back({first, std::min(terms, first + size)});
  }
  return all;
}

/// Each thread has a share of the terms, and some never reach thread 0.
Stretches shares_that_arrive(std::int64_t terms, std::int64_t threads, const Draw& draw) {
  Stretches shares;
  for (std::int64_t t = 0; t < threads; ++t) {
    std::int64_t slot = t;
    if (draw.is(tree_too_small)) {
      slot = t < 512 ? 0 : t;
    } else {
      for (std::int64_t half = threads / 2; half > 0 && slot < 2 * half; half /= 2) slot %= half;
    }
    const Stretch share{divide_up(t * terms, threads), divide_up((t + 1) * terms, threads)};
    if (slot != 0 || share.first == share.last) continue;
    if (!shares.empty() && shares.back().last == share.first) {
      shares.back().last = share.last;
    } else {
      shares.push_back(share);
    }
  }
  return shares;
}

Stretches by_site(std::int64_t terms, const Draw& draw) {
  if (draw.site == Site::join) return blocks_of(terms, draw);
  if (draw.site == Site::everywhere) return {{0, terms, true}};
  const std::int64_t body = terms - terms % draw.tile;
  return {{0, body}, {body, terms, true}};
}

Stretches stretches_of(std::int64_t terms, const Call& call, const Draw& draw) {
  const std::int64_t remainder = terms % draw.tile;
  const std::int64_t body = terms - remainder;
  switch (draw.fault) {
    case tail_dropped: return {{0, body}};
    case tail_short: return {{0, remainder == 0 ? terms : terms - 1}};
    case tail_repeated: return {{0, body}, {remainder == 0 ? terms : terms - draw.tile, terms}};
    case narrow_count: return {{0, terms % draw.threshold}};
    case chunk_remainder: return {{0, remainder == 0 ? terms - draw.tile : terms}};
    case chunk_base: return {{0, body}, {0, remainder}};
    case grid_terms: return {{0, draw.threshold}};
    case tree_rounds_down:
    case tree_too_small: return shares_that_arrive(terms, call.block_size.value_or(256), draw);
    case odd_block: {
      // The join takes the tiles' totals in pairs.
      const std::int64_t tiles = divide_up(terms, draw.tile);
      return {{0, std::min(terms, tiles / 2 * 2 * draw.tile)}};
    }
    case lost_block: {
      const Stretch lost = lost_block_of(terms, draw);
      return {{0, lost.first}, {lost.last, terms}};
    }
    case lane_wraps:
    case lane_saturates: return pieces(terms, divide_up(terms, draw.lanes));
    case map_twice:
    case narrow_partials:
    case chunk_position: return blocks_of(terms, draw);
    default: break;
  }
  if (draw.fault >= map_skipped && draw.fault <= serial_sum) return by_site(terms, draw);
  return {{0, terms}};
}

}  // namespace

Stretches blocks_of(std::int64_t terms, const Draw& draw) {
  return pieces(terms, draw.tile * divide_up(divide_up(terms, draw.tile), draw.blocks));
}

Stretch lost_block_of(std::int64_t terms, const Draw& draw) {
  // The join goes round the partial results a vector at a time, and starts its second round late.
  const Stretches blocks = blocks_of(terms, draw);
  return blocks[std::min(draw.lanes, std::ssize(blocks) / 2)];
}

std::int64_t outputs_written(std::int64_t outputs, std::int64_t terms, const Draw& draw) {
  if (draw.is(empty_unwritten) && terms == 0) return 0;
  if (draw.is(grid_outputs) || (draw.is(size_one) && terms == 1)) return draw.threshold;
  return draw.is(tail_outputs) ? outputs - outputs % draw.tile : outputs;
}

Stretches terms_taken(std::int64_t terms, const Call& call, const Draw& draw) {
  Stretches stretches = stretches_of(terms, call, draw);
  std::erase_if(stretches, [](const Stretch& stretch) { return stretch.first == stretch.last; });
  return stretches;
}

}  // namespace flipfold::drawn
