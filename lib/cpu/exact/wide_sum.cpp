#include "cpu/exact/wide_sum.hpp"

#include <bit>
#include <cassert>
#include <utility>

namespace flipfold::detail::cpu {

void WideSum::add_to_bins(const std::byte* terms, std::int64_t count, std::int64_t stride) {
  constexpr std::int64_t room = std::int64_t{1} << 22;
  assert(count <= room);
  if (binned_ + count > room) empty_bins();
  binned_ += count;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto x = load<float>(terms + i * stride);
    bins_[std::bit_cast<std::uint32_t>(x) >> 26 & 31] += x;
  }
}

void WideSum::empty_bins() {
  if (std::exchange(binned_, 0) == 0) return;
  for (double& bin : bins_) {
    if (bin != 0) used_ |= add_term(std::exchange(bin, 0));
  }
}

void WideSum::add(WideSum other) {
  other.empty_bins();
  for (std::size_t i = 0; i < limbs_.size(); ++i) limbs_[i] += other.limbs_[i];
  used_ |= other.used_;
  infinities_ |= other.infinities_;
}

Digits WideSum::take() {
  empty_bins();
  Digits digits;
  digits.infinities = std::exchange(infinities_, 0);
  for (std::uint64_t used = std::exchange(used_, 0); used != 0;) {
    Limb carry = 0;
    for (int place = std::countr_zero(used);; ++place) {
      if (used != 0 && place == std::countr_zero(used)) {
        carry += std::exchange(limbs_[place], 0);
        used &= used - 1;
      }
      const auto value = static_cast<std::int32_t>(carry);
      digits.append(value, place);
      carry = (carry - value) >> 32;
      if (carry == 0) break;
    }
  }
  return digits;
}

void WideSum::clear() {
  empty_bins();
  for (; used_ != 0; used_ &= used_ - 1) limbs_[std::countr_zero(used_)] = 0;
  infinities_ = 0;
}

}  // namespace flipfold::detail::cpu
