// The pack of kernels/reduce.cl: its shape and alignment, and whether packs suit a layout at all.
#pragma once

#include <cstdint>

#include "device/launch.hpp"

namespace flipfold::detail::device {

/// What one pass reads: the caller's array, or the totals of the pass before.
struct Pass {
  ReduceKind kind;
  ReduceAxes kept;
  ReduceAxes reduced;
  std::int64_t source_offset;
  int size;
  bool merging;
};

Pack choose_pack(const Pass& pass, const LaunchConfig& config, const Defaults& defaults);

inline ReduceAxes slots_of(const Pass& pass, const Pack& pack) {
  return in_packs(pass.kept, pack.outputs());
}
inline ReduceAxes steps_of(const Pass& pass, const Pack& pack) {
  return in_packs(pass.reduced, pack.reduced);
}

/// What the address of every whole pack is a multiple of.
int alignment_of(const Pass& pass, const Pack& pack);

/// For a mask or weights, whose elements have `size` bytes and start at `offset` in their buffer.
SidePack side_pack(const Pass& pass, const Pack& pack, Stride<ReduceAxis> stride, int size,
                   std::int64_t offset, const Defaults& defaults);

/// Whether each step's positions all come after those of the step before.
bool positions_rise(const Pass& pass);

/// What the address of a whole slot's results is a multiple of, or 0 if they cannot be stored as
/// one pack. `start` is the offset of the destination in its buffer.
int results_alignment(const ReducePlan& plan, const Pass& pass, const Operator& op,
                      const Pack& pack, std::int64_t start);

/// Whether a GPU's packs would be narrow, or its warps would use little of the sectors that they
/// read or write.
bool needs_tiles(const ReducePlan& plan, const Pass& pass, const Operator& op, const Pack& pack,
                 const Defaults& defaults);

}  // namespace flipfold::detail::device
