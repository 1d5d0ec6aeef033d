#include "cpu/small_calls.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/default_arithmetic.hpp"
#include "cpu/invariant/fixed_tree.hpp"
#include "cpu/reverse/move_kernels.hpp"
#include "cpu/runtime/host_memory.hpp"
#include "cpu/simd/fold.hpp"
#include "cpu/simd/search.hpp"

namespace flipfold::detail::cpu {
namespace {

/// Beside a longer row, planning is a small cost.
constexpr std::int64_t most_reversed_bytes = std::int64_t{64} << 10;

/// What the kernels need to know of a mirrored row, whatever its length.
struct Mirror {
  explicit Mirror(std::int64_t size)
      : move(plan_of(size)), cell(move), steps{{0, size}, {0, -size}} {}

  static Move plan_of(std::int64_t size) {
    const Layout row(Element::opaque(size), {max_shuffled_cell + 1});
    return plan_reverse(row, row, {.dims = 1}, false).moves[0];
  }

  Move move;
  Cell cell;
  Steps steps;
};

/// One total, with room for a kernel to store a whole vector.
struct Total {
  std::byte* data() { return bytes.data(); }

  std::int64_t as_signed(int size) const {
    switch (size) {
      case 1: return as<std::int8_t>();
      case 2: return as<std::int16_t>();
      case 4: return as<std::int32_t>();
      default: return as<std::int64_t>();
    }
  }

  template <class T>
  T as() const {
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  alignas(cache_line) std::array<std::byte, cache_line> bytes;
};

bool store(std::byte* result, std::int64_t value) {
  std::memcpy(result, &value, sizeof value);
  return true;
}

/// A NaN is left to the general path, which gives each the same bits.
bool store_unless_nan(std::byte* result, auto value) {
  if (std::isnan(value)) return false;
  std::memcpy(result, &value, sizeof value);
  return true;
}

/// An extreme, or its position.
bool try_comparing(const Recipe& recipe, std::byte* result, const Panel& row) {
  const KeyEncoding keyed = key_encoding(recipe, facts(recipe.combine).finds_minimum);
  if (!keyed.direct || (keyed.type != recipe.output && !recipe.needs_position())) return false;
  const KeyKernels& kernels = key_kernels(keyed.type);
  Total key;
  kernels.largest->rows(key.data(), row, keyed.code);
  if (recipe.needs_position()) {
    const int size = size_of(keyed.type);
    const int spare_bits = 64 - 8 * size;
    const auto first_nan =
        static_cast<std::int64_t>(keyed.code.first_nan << spare_bits) >> spare_bits;
    const std::int64_t largest = std::min(key.as_signed(size), first_nan);
    return store(result, search_kernels(keyed.type).find(row, largest, keyed.code));
  }
  kernels.decode(key.data(), 1, keyed.code);
  std::memcpy(result, key.data(), static_cast<std::size_t>(size_of(recipe.output)));
  return true;
}

bool try_folding(const Recipe& recipe, std::byte* result, const Panel& row) {
  const Fold* const fold = find_fold(recipe.combine, recipe.map, recipe.input, recipe.work);
  if (fold == nullptr || recipe.work != recipe.output) return false;
  if (recipe.map == Map::nonzero) {
    if (recipe.combine != Combine::add || recipe.output != DType::i64) return false;
    KeyCode code;
    if (is_float(recipe.input)) code.mask = sign_bit(recipe.input) - 1;
    Total count;
    fold->rows(count.data(), row, code);
    return store(result, count.as_signed(size_of(fold->total)));
  }
  if (!fold->final || size_of(fold->total) != size_of(recipe.output)) return false;
  const DefaultArithmetic arithmetic;
  if (recipe.batch_invariant) {
    if (row.length <= most_terms_as_columns) return false;
    Total total;
    fold->invariant_rows(total.data(), row, {});
    return recipe.output == DType::f32 ? store_unless_nan(result, total.as<float>())
                                       : store_unless_nan(result, total.as<double>());
  }
  fold->rows(result, row, {});  // It stores once it has read every term.
  return true;
}

}  // namespace

bool try_small_reduce(const Recipe& recipe, const RawView& destination, const RawView& source) {
  const Layout& layout = source.layout();
  if (destination.size() != 1 || layout.size() == 0 || layout.size() > max_row_length ||
      is_complex(source.dtype()) || recipe.has_init || recipe.finish != Finish::none ||
      recipe.exact || recipe.selection.any() || recipe.with_indices ||
      (facts(recipe.combine).words != 1 && !recipe.needs_position()) || !layout.is_dense())
    return false;
  const std::byte* const data = source.address().host;
  const Panel row{data, data + layout.high(), 1, layout.size(), 0};
  return (recipe.compares() ? try_comparing : try_folding)(recipe, destination.address().host, row);
}

bool try_small_reverse(const Flips& flips, const RawView& destination, const RawView& source) {
  const Layout& layout = source.layout();
  const std::int64_t size = layout.element().size;
  const bool flips_all = flips.dims == (DimSet{1} << layout.rank()) - 1 && !flips.range;
  if (!flips_all || layout.size() == 0 || layout.high() > most_reversed_bytes || size > 16 ||
      !std::has_single_bit(static_cast<std::uint64_t>(size)) || !layout.is_dense() ||
      !destination.layout().is_dense())
    return false;
  const Overlap shared = overlap(destination, source);
  if (shared == Overlap::partial) return false;

  static const std::array mirrors{Mirror(1), Mirror(2), Mirror(4), Mirror(8), Mirror(16)};
  const Mirror& mirror = mirrors[std::countr_zero(static_cast<std::uint64_t>(size))];
  const MoveKernels kernels = find_move_kernels(mirror.move);
  const Corner corner{destination.address().host, source.address().host + layout.high() - size};
  if (shared == Overlap::same_view) {
    kernels.swap(corner, {1, layout.size() / 2}, mirror.steps, mirror.cell);
  } else {
    kernels.copy(corner, {1, layout.size()}, mirror.steps, mirror.cell);
  }
  return true;
}

}  // namespace flipfold::detail::cpu
