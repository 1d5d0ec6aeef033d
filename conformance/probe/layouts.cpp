// Whether an output's bits depend on where its terms lie: at another offset, or with the kept and
// the reduced dims in the other order in memory.
#include <algorithm>
#include <numeric>

#include "probe/comparison.hpp"
#include "probe/questions.hpp"

namespace flipfold::conformance {
namespace {

/// The dims from the outermost in memory, with the kept ones on the other side of the reduced ones.
Index other_order(const Case& c) {
  const std::vector<bool> named = named_dims(c);
  const Index strides = c.source.strides.value_or(row_major_strides(c.shape));
  Index order(c.shape.size());
  std::iota(order.begin(), order.end(), 0);
  const auto nearness = [&](std::int64_t d) {
    return c.shape[d] == 1 ? INT64_MAX : std::abs(strides[d]);
  };
  const bool reduces_innermost = named[*std::ranges::min_element(order, {}, nearness)];
  std::ranges::sort(order, {},
                    [&](std::int64_t d) { return std::pair(named[d] != reduces_innermost, d); });
  return order;
}

/// That order by the strides of the same dims, and as a dense array of other dims.
std::vector<Case> transposed(const Case& c) {
  const std::vector<bool> named = named_dims(c);
  const Index order = other_order(c);
  Case dense = c;
  dense.source.strides.reset();
  Index dims;
  for (std::int64_t d = 0; d < std::ssize(order); ++d) {
    dense.shape[d] = c.shape[order[d]];
    if (named[order[d]]) dims.push_back(d);
  }
  dense.dims = dims;
  const Index dense_strides = row_major_strides(dense.shape);
  Index strides(order.size());
  for (std::size_t d = 0; d < order.size(); ++d) strides[order[d]] = dense_strides[d];
  Case strided = c;
  strided.source.strides = strides;
  return {dense, strided};
}

/// Every alignment of up to a cache line's worth of f32s, and the wider ones of narrow types.
std::vector<Case> shifted(const Case& c) {
  std::vector<Case> cases;
  for (const std::int64_t offset : {1, 0, 2, 3, 4, 8, 16, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 32}) {
    if (offset == c.source.offset) continue;
    cases.push_back(c);
    cases.back().source.offset = offset;
  }
  return cases;
}

}  // namespace

void probe_layouts(Specimen& specimen, ProbeResult& result) {
  std::vector<Case> others;
  const auto add = [&](std::vector<Case> cases, const char* note_if_none) {
    std::erase_if(cases, [&](const Case& c) { return !specimen.takes(c); });
    if (cases.empty()) result.notes.emplace_back(note_if_none);
    others.insert(others.end(), cases.begin(), cases.end());
  };
  if (specimen.outputs() > 1 && specimen.terms() > 1)
    add(transposed(specimen.call()), "It declares no other order of the dims, so none was tried.");
  add(shifted(specimen.call()), "It declares no other offset, so none was tried.");
  if (others.empty()) throw CannotTell("it declares only this layout");

  for (std::int64_t first_row = 0; first_row < specimen.rows(); first_row += specimen.outputs()) {
    const Results own = specimen.run(specimen.in_batch(specimen.outputs(), first_row));
    for (Case& other : others) {
      other.rows = own.call.rows;
      const Results moved = specimen.run(other);
      const auto output =
          std::ranges::mismatch(own.outputs, moved.outputs).in1 - own.outputs.begin();
      if (output == specimen.outputs()) continue;
      result.replays["layout_invariant"] = confirmed(specimen, own, output, moved, output);
      result.layout_invariant = false;
      return;
    }
  }
  result.layout_invariant = true;
}

}  // namespace flipfold::conformance
