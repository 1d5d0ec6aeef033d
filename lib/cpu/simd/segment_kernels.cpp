#include "cpu/simd/segment_kernels.hpp"

#include "cpu/runtime/prefetch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/segment_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

/// In bytes. The hardware's prefetcher falls behind loops that have other streams to follow.
constexpr std::int64_t ahead = 8192;

bool never_fall(const std::int64_t* offsets, std::int64_t count) {
  const hn::ScalableTag<std::int64_t> d;
  constexpr std::int64_t lanes = lanes_of<decltype(d)>;
  // Of two numbers that are not negative, the difference cannot overflow.
  auto signs = hn::Set(d, offsets[0]);
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    prefetch(reinterpret_cast<const std::byte*>(offsets + i), ahead);
    const auto next = hn::LoadU(d, offsets + i + 1);
    signs = hn::Or(signs, hn::Or(next, hn::Sub(next, hn::LoadU(d, offsets + i))));
  }
  return hn::AllFalse(d, hn::Lt(signs, hn::Zero(d))) &&
         std::is_sorted(offsets + i, offsets + count + 1);
}

LengthRange measure(std::int64_t* lengths, const std::int64_t* offsets, std::int64_t count) {
  const hn::ScalableTag<std::int64_t> d;
  constexpr std::int64_t lanes = lanes_of<decltype(d)>;
  auto least = hn::Set(d, offsets[1] - offsets[0]);
  auto most = least;
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    prefetch(reinterpret_cast<const std::byte*>(offsets + i), ahead);
    const auto length = hn::Sub(hn::LoadU(d, offsets + i + 1), hn::LoadU(d, offsets + i));
    hn::StoreU(length, d, lengths + i);
    least = hn::Min(least, length);
    most = hn::Max(most, length);
  }
  LengthRange range{hn::GetLane(hn::MinOfLanes(d, least)), hn::GetLane(hn::MaxOfLanes(d, most))};
  for (; i < count; ++i) {
    lengths[i] = offsets[i + 1] - offsets[i];
    range = {std::min(range.least, lengths[i]), std::max(range.most, lengths[i])};
  }
  return range;
}

std::int64_t count_longer(const std::int64_t* lengths, std::int64_t count, std::int64_t than) {
  std::int64_t longer = 0;
  for (std::int64_t i = 0; i < count; ++i) longer += lengths[i] > than ? 1 : 0;
  return longer;
}

/// From `most_pitch - n` on, it has `n` bytes of ones and then zeros.
constexpr auto keep_first = [] {
  std::array<std::uint8_t, 2 * most_pitch> bytes{};
  std::fill_n(bytes.begin(), most_pitch, 0xff);
  return bytes;
}();

template <std::int64_t Bytes>
HWY_INLINE void pad_by(std::byte* to, std::int64_t pitch, const Ragged& shared, int size,
                       std::uint64_t pattern) {
  const Ragged from = shared;
  const hn::CappedTag<std::uint8_t, Bytes> d;
  constexpr std::int64_t lanes = lanes_of<decltype(d)>;
  const auto other =
      hn::BitCast(d, hn::Set(hn::Repartition<std::uint64_t, decltype(d)>(), pattern));
  const auto pad_row = [&](std::int64_t i, const std::byte* row) FLIPFOLD_INLINED {
    const std::uint8_t* const keep = keep_first.data() + most_pitch - from.taken(i) * size;
    std::int64_t at = 0;
    do {
      prefetch(row, ahead + at);
      store(hn::IfVecThenElse(hn::LoadU(d, keep + at), load(d, row + at), other), d,
            to + i * pitch + at);
      at += lanes;
    } while (at < pitch);
  };
  // Offsets rise, so if the last row can be read whole then all can.
  const std::byte* const last = from.data + from.offsets[from.count - 1] * size;
  if (!from.limit.has_holes && from.limit.end - last >= pitch) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < from.count; ++i) pad_row(i, from.data + from.offsets[i] * size);
    return;
  }
  for (std::int64_t i = 0; i < from.count; ++i) {
    std::array<std::byte, most_pitch> copy;
    std::memset(copy.data(), 0, pitch);
    std::copy_n(from.data + from.offsets[i] * size, from.taken(i) * size, copy.data());
    pad_row(i, copy.data());
  }
}

void pad(std::byte* to, std::int64_t pitch, const Ragged& from, int size, std::uint64_t stand_in) {
  std::uint64_t pattern = stand_in << (64 - 8 * size) >> (64 - 8 * size);
  for (int bits = 8 * size; bits < 64; bits *= 2) pattern |= pattern << bits;
  if (pitch == 16) return pad_by<16>(to, 16, from, size, pattern);
  if (pitch == 32) return pad_by<32>(to, 32, from, size, pattern);
  pad_by<64>(to, pitch, from, size, pattern);
}

const SegmentKernels* segment_kernels_here() {
  static constexpr SegmentKernels kernels{never_fall, measure, count_longer, pad};
  return &kernels;
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(segment_kernels_here);

const SegmentKernels& segment_kernels() { return *HWY_DYNAMIC_DISPATCH(segment_kernels_here)(); }

}  // namespace flipfold::detail::cpu
#endif
