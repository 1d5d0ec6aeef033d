#include "cpu/exact/exact_fallback.hpp"

#include <cmath>
#include <cstring>
#include <memory>

#include "core/exact.hpp"
#include "cpu/simd/convert_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

/// The low bytes of `bits`. A size that is known here costs no call.
void put(std::byte* to, std::uint64_t bits, int size) {
  size == 2   ? std::memcpy(to, &bits, 2)
  : size == 4 ? std::memcpy(to, &bits, 4)
              : std::memcpy(to, &bits, 8);
}

/// A result of `size` bytes, with room to read 8.
std::uint64_t bits_at(const std::byte* from, int size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, from, sizeof bits);
  return bits << (64 - 8 * size) >> (64 - 8 * size);
}

}  // namespace

ExactFallback::ExactFallback(const Recipe& recipe, const Reading& /*reading*/, Arena& arena,
                             std::int64_t width)
    : recipe_(recipe),
      sums_(reinterpret_cast<WideSum*>(arena.take(width * std::int64_t{sizeof(WideSum)} / 8))) {
  std::uninitialized_value_construct_n(sums_, width);
}

bool ExactFallback::choose(const ResultWriter& writer, std::int64_t first, std::int64_t outputs) {
  const std::uint64_t doubt = Rounding(recipe_.output).doubt;
  const int size = size_of(recipe_.output);
  writer.read(results_.data(), first, outputs);
  outputs_ = outputs;
  count_ = 0;
  for (std::int64_t j = 0; j < outputs; ++j) {
    if (bits_at(&results_[j * size], size) == doubt) chosen_[count_++] = j;
  }
  return count_ != 0;
}

void ExactFallback::add(WideSum& sum, const std::byte* terms, std::int64_t count,
                        std::int64_t stride) const {
  recipe_.work == DType::f32 ? sum.add<float>(terms, count, stride)
                             : sum.add<double>(terms, count, stride);
}

void ExactFallback::add_columns(const Panel& panel) {
  for (std::int64_t i = 0; i < count_; ++i) {
    add(sums_[i], panel.data + chosen_[i] * size_of(recipe_.work), panel.rows, panel.row_stride);
  }
}

void ExactFallback::add_rows(const Panel& panel) {
  for (std::int64_t i = 0; i < count_; ++i) {
    add(sums_[i], panel.data + chosen_[i] * panel.row_stride, panel.length, size_of(recipe_.work));
  }
}

void ExactFallback::add_all(const Panel& panel) {
  for (std::int64_t r = 0; r < panel.rows; ++r) {
    add(sums_[0], panel.data + r * panel.row_stride, panel.length, size_of(recipe_.work));
  }
}

void ExactFallback::save(std::byte* state) {
  std::uninitialized_copy_n(sums_, count_, reinterpret_cast<WideSum*>(state));
  for (std::int64_t i = 0; i < count_; ++i) sums_[i].clear();
}

void ExactFallback::merge(const std::byte* state) {
  for (std::int64_t i = 0; i < count_; ++i)
    sums_[i].add(reinterpret_cast<const WideSum*>(state)[i]);
}

void ExactFallback::finish(const ResultWriter& writer, std::int64_t first) {
  const Rounding rounding(recipe_.output);
  const int size = size_of(recipe_.output);
  std::array<double, max_width> sums;
  for (std::int64_t i = 0; i < count_; ++i) {
    const std::uint64_t& init = recipe_.init[(first + chosen_[i]) & 1];
    if (recipe_.has_init) add(sums_[i], reinterpret_cast<const std::byte*>(&init), 1, 0);
    const std::int64_t divisor = recipe_.divides() ? writer.terms()[chosen_[i]] : 1;
    sums[i] = sums_[i].take().rounded(rounding, divisor);
  }
  alignas(8) std::array<std::byte, 8 * max_width> converted;
  find_conversion(DType::f64, recipe_.output)(
      converted.data(), reinterpret_cast<const std::byte*>(sums.data()), count_);
  for (std::int64_t i = 0; i < count_; ++i) {
    put(&results_[chosen_[i] * size],
        std::isnan(sums[i]) ? rounding.nan : bits_at(&converted[i * size], size), size);
  }
  writer.write(results_.data(), recipe_.output, first, outputs_);
}

}  // namespace flipfold::detail::cpu
