#include "cpu/small_calls.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "core/default_arithmetic.hpp"
#include "cpu/reverse/move_kernels.hpp"
#include "cpu/runtime/host_memory.hpp"
#include "cpu/simd/fold.hpp"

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

}  // namespace

bool try_small_reduce(const Recipe& recipe, const RawView& destination, const RawView& source) {
  const Layout& layout = source.layout();
  if (destination.size() != 1 || layout.size() == 0 || layout.size() > max_row_length ||
      is_complex(source.dtype()) || recipe.has_init || recipe.finish != Finish::none ||
      recipe.exact || recipe.selection.any() || facts(recipe.combine).words != 1 ||
      !layout.is_dense())
    return false;
  const std::byte* const data = source.address().host;
  const Panel row{data, data + layout.high(), 1, layout.size(), 0};
  alignas(cache_line) std::array<std::byte, cache_line> total;

  if (recipe.compares()) {
    const KeyEncoding keyed = key_encoding(recipe, facts(recipe.combine).finds_minimum);
    if (!keyed.direct || keyed.type != recipe.output) return false;
    const KeyKernels& kernels = key_kernels(keyed.type);
    kernels.largest->rows(total.data(), row, keyed.code);
    kernels.decode(total.data(), 1, keyed.code);
  } else {
    const Fold* const fold = find_fold(recipe.combine, recipe.map, recipe.input, recipe.work);
    if (fold == nullptr || !fold->final || recipe.map == Map::nonzero ||
        recipe.work != recipe.output || size_of(fold->total) != size_of(recipe.output))
      return false;
    const DefaultArithmetic arithmetic;
    fold->rows(destination.address().host, row, {});  // It stores once it has read every term.
    return true;
  }
  std::memcpy(destination.address().host, total.data(),
              static_cast<std::size_t>(size_of(recipe.output)));
  return true;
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
