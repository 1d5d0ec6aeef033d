#include "cpu/reduce/term_reader.hpp"

#include "cpu/runtime/prefetch.hpp"
#include "cpu/simd/select_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

/// Converting stops this often to prefetch.
constexpr std::int64_t conversion_bytes = 1024;

/// The mask of segments that have no other. A padded copy of it says where each one ends.
constexpr std::byte always{1};

Side side_of(const Panel& panel, int size) {
  return {panel.data, panel.limit, panel.row_stride, panel.ahead, size};
}

std::uint64_t greatest_magnitude(DType type) {
  return is_float(type) ? infinity_bits(type) : sign_bit(type) - 1;
}

}  // namespace

TermReader::TermReader(const ReducePlan& plan, const Reading& reading, const Arrays& arrays,
                       Arena& arena)
    : recipe_(plan.recipe),
      reading_(reading),
      is_plain_(!reading.converts && !reading.stages && reading.extra <= Extra::gaps),
      source_(arrays.source, plan.source, size_of(recipe_.input), &ReduceAxis::source, arena),
      staged_type_(reading.converts ? recipe_.work : recipe_.input),
      converted_terms_(arena.take(scratch_tile_bytes / 8)) {
  if (reading.converts) {
    convert_ = find_conversion(recipe_.input, recipe_.work);
    map_ = find_map(recipe_.map, recipe_.work);
  }
  const Selection& selection = recipe_.selection;
  if (!selection.any()) return;
  if (selection.masked) {
    mask_.emplace(arrays.mask, plan.mask, 1, &ReduceAxis::mask, arena);
  } else if (selection.segmented && (reading.stages || reading.extra == Extra::mask)) {
    mask_.emplace(&always, InputRange{0, 1}, 1, &ReduceAxis::mask, arena);
  }
  if (selection.weighted)
    weights_.emplace(arrays.weights, plan.weights, source_.size(), &ReduceAxis::second, arena);
  source_stand_in_ = stand_in(recipe_, reading, recipe_.input);
  staged_stand_in_ = stand_in(recipe_, reading, staged_type_);
  converted_weights_ = arena.take(scratch_tile_bytes / 8);
  marks_ = arena.take(scratch_tile_bytes / 8);
}

void TermReader::stage() {
  Panel& terms = source_.panel();
  terms.side = mask_ ? side_of(mask_->panel(), 1) : Side();
  // A search takes the first of the largest bytes, so every true one must be the same.
  if (reading_.stages && (recipe_.selection.skips_nan || recipe_.needs_position())) {
    const std::uint64_t most =
        recipe_.selection.skips_nan ? infinity_bits(recipe_.input) : sign_bit(recipe_.input) - 1;
    select_kernels(source_.size()).mark(marks_, terms, most);
    terms.side = side_of(padded_panel(marks_, terms.rows, terms.length, 1), 1);
    terms.ahead = 0;
  }
  const Side selected = terms.side;
  if (reading_.converts) convert(terms, converted_terms_, map_);
  if (reading_.stages && reading_.extra != Extra::mask) {
    fill_in(terms, source_.spare_tile(), selected, staged_stand_in_);
    terms.side.ahead = 0;
  }
  if (!weights_) return;

  Panel& weights = weights_->panel();
  if (reading_.converts)
    convert(weights, converted_weights_, recipe_.boolean_weights ? map_ : nullptr);
  if (reading_.stages) fill_in(weights, weights_->spare_tile(), selected, 0);
  terms.side = side_of(weights, size_of(staged_type_));
}

void TermReader::convert(Panel& panel, std::byte* to, MapInPlace map) const {
  const int size = source_.size();
  const int work_size = size_of(recipe_.work);
  const bool dense = panel.row_stride == panel.length * size;
  const std::int64_t length = dense ? panel.rows * panel.length : panel.length;
  const std::int64_t piece = panel.ahead == 0 ? length : conversion_bytes / size;
  for (std::int64_t r = 0; r < (dense ? 1 : panel.rows); ++r) {
    for (std::int64_t j = 0; j < length; j += piece) {
      const std::byte* const from = panel.data + r * panel.row_stride + j * size;
      const std::int64_t count = std::min(piece, length - j);
      if (panel.ahead != 0) prefetch(from, panel.ahead, panel.ahead + count * size);
      convert_(to + (r * length + j) * work_size, from, count);
    }
  }
  if (map != nullptr) map(to, panel.rows * panel.length);
  move_to(panel, to, panel.rows, panel.length, work_size);
}

void TermReader::fill_in(Panel& panel, std::byte* to, const Side& selected,
                         std::uint64_t stand_in) const {
  const int size = size_of(staged_type_);
  panel.side = selected;
  select_kernels(size).fill_in(to, panel, greatest_magnitude(staged_type_), stand_in);
  move_to(panel, to, panel.rows, panel.length, size);
}

}  // namespace flipfold::detail::cpu
