#include "witness.hpp"

#include <algorithm>

#include "stretches.hpp"

namespace flipfold::drawn {
namespace {

using enum Fault;

/// The least count from `count` up that ends in a partial tile.
std::int64_t ragged(std::int64_t count, const Draw& draw) {
  return count % draw.tile == 0 ? count + 1 : count;
}

std::int64_t terms_for(const Draw& draw, std::int64_t outputs) {
  if (draw.is(empty_unwritten)) return 0;
  if (draw.is(size_one)) return 1;
  if (draw.recipe->measure == Measure::outputs) return 2;
  // Few bit patterns are signalling NaNs.
  if (draw.is(quiets_nan)) return std::max<std::int64_t>(draw.threshold / outputs + 1, 1 << 16);
  if (draw.recipe->measure != Measure::terms) return (draw.threshold / outputs + 2) | 1;

  std::int64_t terms = draw.threshold + 2;
  switch (draw.fault) {
    case chunk_remainder: return divide_up(terms, draw.tile) * draw.tile;
    case odd_block: return divide_up(terms, 2 * draw.tile) * 2 * draw.tile + 1;
    case init_each_block:
      // An even number of blocks, for `bit_xor`. A step is a fraction of a block.
      while (blocks_of(terms, draw).size() % 2 != 0) terms += 1 + terms / (4 * draw.blocks);
      return terms;
    case vectors_cross: return divide_up(terms + 2, 2 * draw.lanes) * 2 * draw.lanes - 2;
    case serial_sum: return std::max<std::int64_t>(terms, draw.type.bytes == 2 ? 1 << 23 : 1 << 20);
    case tree_too_small: return std::max<std::int64_t>(terms, 4);
    case position_rounded: return terms;
    case lane_wraps:
    case lane_saturates: {
      const bool counts = draw.op == Op::count || draw.type.kind == Kind::boolean;
      const std::int64_t fit = std::int64_t{1}
                               << (draw.lane_bits - (counts ? 0 : draw.type.bits()));
      return std::max(terms, (fit + fit / 64 + 2) * draw.lanes);
    }
    case lane_sign:
    case lane_tie:
    case striped:
    case halves: return std::max(terms, 4 * draw.lanes);
    default: return ragged(terms, draw);
  }
}

Shape shape_for(const Draw& draw, std::int64_t more_terms) {
  std::int64_t outputs = draw.path == Path::whole ? 1 : 2;
  if (draw.recipe->measure == Measure::outputs) outputs = ragged(draw.threshold + 1, draw);
  if (draw.is(past_output) && draw.path != Path::whole) outputs = 3;
  if (draw.is(no_temporary) && draw.op != Op::reverse) outputs = 2 * draw.lanes;
  const std::int64_t terms = terms_for(draw, outputs) + more_terms;

  if (draw.is(no_dims)) return {{2, terms}, {}};
  if (draw.is(rank_slots)) {
    Shape shape{Integers(5, 2), {0, 1, 2, 3, 4}};
    const std::int64_t d = draw.path == Path::columns ? 0 : draw.path == Path::general ? 2 : 4;
    shape.extents[d] = draw.threshold / 16 + 2;
    if (draw.path != Path::whole) shape.named = {d};
    return shape;
  }
  if (draw.is(dims_merged, memory_order, centre_slice) ||
      (draw.is(row_pitch) && draw.path == Path::whole)) {
    return two_dim_shape(draw.path, outputs, terms / 3 + 2);
  }
  return one_dim_shape(draw.path, outputs, terms);
}

Integers result_extents(const Draw& draw, const Shape& shape) {
  Integers extents;
  for (std::int64_t d = 0; d < std::ssize(shape.extents); ++d) {
    if (draw.op == Op::reverse || !shape.names(d)) extents.push_back(shape.extents[d]);
  }
  if (draw.op == Op::minmax) extents.push_back(2);
  return extents;
}

std::int64_t result_bytes(const Draw& draw) {
  if (draw.op == Op::any || draw.op == Op::all) return 1;
  if (draw.op == Op::count || draw.op == Op::argmin || draw.op == Op::argmax) return 8;
  return draw.op <= Op::mean && draw.type.kind != Kind::real ? 8 : draw.type.bytes;
}

void set_layout(Witness& witness, const Draw& draw, const Shape& shape) {
  const auto source = [&](const char* layout, const Integers& strides) {
    witness.layout = layout;
    witness.words = "strides=" + joined(strides);
  };
  Integers strides = strides_of(shape.extents, 1);
  if (draw.is(inner_stride, stale_plan)) source("gaps", strides_of(shape.extents, 2));
  if (draw.is(row_pitch)) source("gaps", strides_of(shape.extents, 1, 3));
  if (draw.is(unsigned_lane, stride_sign)) {
    strides[shape.named.back()] *= -1;
    source("negative", strides);
  }
  if (draw.is(memory_order)) source("permuted", column_major_strides(shape.extents));
  if (draw.is(wide_loads)) {
    witness.layout = "offset";
    witness.words = "offset=1";
  }
  if (draw.is(out_stride)) {
    witness.out_layout = "gaps";
    witness.words = "out_strides=" + joined(strides_of(result_extents(draw, shape), 2));
  }
  if (draw.is(no_temporary)) {
    // The first output lands on the element that is read last.
    const std::int64_t last = shape.position(shape.terms() - 1);
    const std::int64_t offset =
        draw.op == Op::reverse ? 1 : last * draw.type.bytes / result_bytes(draw);
    witness.form = "shared";
    witness.out_layout = "offset";
    witness.words = "out_offset=" + std::to_string(offset);
  }
}

void set_options(Witness& witness, const Draw& draw, const Shape& shape) {
  if (draw.is(negative_dim)) {
    witness.dims = Integers{shape.named[0] - std::ssize(shape.extents)};
  }
  if (draw.is(centre_slice, vectors_cross)) witness.form = "inplace";
  if (draw.is(range_end, range_centre)) {
    witness.option = "range";
    witness.words = "range=1:" + std::to_string(shape.terms() - 2);
  }
  if (draw.is(empty_unwritten)) witness.option = "empty";
  if (draw.is(empty_unwritten) && (draw.op == Op::min || draw.op == Op::max)) witness.init = "1";
  if (draw.is(init_each_block, init_twice, init_mapped)) {
    witness.init = draw.op == Op::bit_xor ? "1" : "3";
  }
  if (draw.is(init_lost)) witness.init = needle(draw);
  if (draw.is(init_mapped, map_twice, map_skipped, map_padding)) witness.map = "square";
  witness.has_knobs = draw.is(tree_rounds_down, tree_too_small, no_progress);
  if (draw.is(tree_rounds_down)) witness.words = "block_size=3";
  if (draw.is(tree_too_small)) witness.words = "block_size=1024";
  if (draw.is(no_progress)) witness.words = "block_size=1 items_per_thread=1";
}

Witness call_for(const Draw& draw, const Shape& shape) {
  Witness witness = plain_call(draw, shape);
  set_layout(witness, draw, shape);
  set_options(witness, draw, shape);
  return witness;
}

std::string earlier_line(const Draw& draw) {
  Witness earlier = call_for(draw, shape_for(draw, draw.is(stale_partial) ? draw.tile : 0));
  earlier.words.clear();
  if (draw.is(stale_partial)) earlier.data = "data=" + needle(draw);
  return earlier.line(draw);
}

}  // namespace

std::string Witness::line(const Draw& draw) const {
  std::string text(op_names[static_cast<int>(draw.op)]);
  text += " " + type + "[" + joined(shape) + "]";
  if (dims) text += " dims=" + (dims->empty() ? "none" : joined(*dims));
  if (draw.has_user_operator()) text += " operator=affine";
  if (!map.empty()) text += " map=" + map;
  if (!init.empty()) text += " init=" + init;
  if (!words.empty()) text += " " + words;
  if (!data.empty()) text += " " + data;
  return form == "into" ? text : text + " " + form;
}

Witness plain_call(const Draw& draw, const Shape& shape) {
  Witness witness;
  witness.type = draw.type.name;
  if (draw.type.kind == Kind::opaque) {
    witness.type += std::to_string(draw.is(few_words) ? 12 : 3);
  }
  witness.shape = shape.extents;
  if (draw.path != Path::whole) witness.dims = shape.named;
  return witness;
}

std::vector<Witness> witnesses(const Draw& draw) {
  if (draw.classes == Classes::statistics) return statistics_witnesses(draw);
  const Shape shape = shape_for(draw, draw.is(range_end, range_centre) ? 3 : 0);
  Witness witness = call_for(draw, shape);
  if (draw.is(stale_partial, stale_plan)) witness.earlier = earlier_line(draw);
  std::vector<Witness> all;
  for (const std::string& data : data_for(draw, shape)) all.emplace_back(witness).data = data;
  return all;
}

}  // namespace flipfold::drawn
