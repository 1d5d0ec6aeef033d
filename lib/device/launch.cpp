#include "device/launch.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdlib>
#include <cstring>

#include "core/text.hpp"

namespace flipfold::detail::device {
namespace {

/// The `magic` of kernels/index.cl, for indices of `bits` bits.
std::uint64_t division_magic(std::uint64_t divisor, int bits) {
  if (divisor == 0) return 0;
  __extension__ using Wide = unsigned __int128;
  const Wide excess = std::bit_ceil(divisor) - divisor;
  return static_cast<std::uint64_t>((excess << bits) / divisor) + 1;
}

}  // namespace

void Arguments::append(std::uint64_t bits, std::size_t size) {
  assert(size_ + size + sizeof bits <= bytes_.size());
  std::memcpy(&bytes_[size_], &bits, size);
  size_ += size;
  std::memset(&bytes_[size_], 0, sizeof bits);
}

void Arguments::add_axes(const Axes& axes) {
  for (const Axis& axis : axes) {
    add_index(axis.extent);
    add_index(static_cast<std::int64_t>(
        division_magic(static_cast<std::uint64_t>(axis.extent), wide_index_ ? 64 : 32)));
    add_index(axis.in);
    add_index(axis.out);
  }
}

Shaping default_shaping(const Traits& traits, const Knobs& knobs, int default_items) {
  return {.block = knobs.block_size != 0
                       ? knobs.block_size
                       : std::min(traits.defaults.block_size, traits.info.max_block_size),
          .items = knobs.items_per_thread != 0 ? knobs.items_per_thread : default_items};
}

int pack_bytes(int alone, const Shaping& shaping) {
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::max(16, alone / shaping.block))));
}

int bands_for(const Shaping& shaping, std::int64_t tile_bytes, const Traits& traits) {
  // Two streams in one page defeat the prefetcher.
  constexpr std::int64_t page = 4096;
  const int bands = traits.defaults.bands;
  return shaping.block == 1 && tile_bytes >= bands * page ? bands : 1;
}

int common_alignment(std::int64_t offset, const Axes& axes, std::int64_t Axis::* side) {
  std::int64_t bits = offset | 16;
  for (const Axis& axis : axes) bits |= axis.*side;
  return static_cast<int>(bits & -bits);
}

std::int64_t reach(const Axes& axes, std::int64_t Axis::* side) {
  std::int64_t sum = 0;
  for (const Axis& axis : axes) {
    sum += std::abs(axis.*side) * std::max<std::int64_t>(axis.extent - 1, 0);
  }
  return sum;
}

std::string to_string(const Launch& launch) {
  const Shaping& shaping = shaping_of(launch.variant);
  std::string kernel;
  if (const auto* move = std::get_if<MoveVariant>(&launch.variant)) {
    kernel = concat("move; items of ", move->cells * move->cell_words * move->word, " B");
  } else {
    const auto& reduce = std::get<ReduceVariant>(launch.variant);
    kernel = concat(reduce.merging ? "merge" : "reduce", "; items of ", reduce.pack.outer, "x",
                    reduce.pack.reduced, "x", reduce.pack.inner, " elements");
  }
  return concat("launch: ", kernel, "; groups=", launch.groups, " block_size=", shaping.block,
                " items_per_thread=", shaping.items, "; ", shaping.wide_index ? 64 : 32,
                "-bit indices\n");
}

}  // namespace flipfold::detail::device
