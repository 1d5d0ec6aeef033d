#include "cpu/recounts.hpp"

#include <cmath>
#include <cstring>
#include <memory>

#include "core/exact.hpp"
#include "cpu/convert_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

template <class T>
void add_terms(WideSum& sum, const std::byte* terms, std::int64_t count, std::int64_t stride) {
  for (std::int64_t i = 0; i < count; ++i) sum.add(*reinterpret_cast<const T*>(terms + i * stride));
}

}  // namespace

Recounts::Recounts(const Recipe& recipe, Arena& arena, std::int64_t width)
    : recipe_(recipe),
      sums_(reinterpret_cast<WideSum*>(arena.take(width * std::int64_t{sizeof(WideSum)} / 8))) {
  std::uninitialized_value_construct_n(sums_, width);
}

bool Recounts::choose(const ResultWriter& writer, std::int64_t first, std::int64_t outputs) {
  const std::uint64_t doubt = Rounding(recipe_.output).doubt;
  const int size = size_of(recipe_.output);
  writer.read(results_.data(), first, outputs);
  outputs_ = outputs;
  count_ = 0;
  for (std::int64_t j = 0; j < outputs; ++j) {
    if (std::memcmp(&results_[j * size], &doubt, size) == 0) chosen_[count_++] = j;
  }
  return count_ != 0;
}

void Recounts::add(WideSum& sum, const std::byte* terms, std::int64_t count,
                   std::int64_t stride) const {
  (recipe_.work == DType::f32 ? add_terms<float> : add_terms<double>)(sum, terms, count, stride);
}

void Recounts::add_columns(const Panel& panel) {
  for (std::int64_t i = 0; i < count_; ++i) {
    add(sums_[i], panel.data + chosen_[i] * size_of(recipe_.work), panel.rows, panel.row_stride);
  }
}

void Recounts::add_rows(const Panel& panel) {
  for (std::int64_t i = 0; i < count_; ++i) {
    add(sums_[i], panel.data + chosen_[i] * panel.row_stride, panel.length, size_of(recipe_.work));
  }
}

void Recounts::add_all(const Panel& panel) {
  for (std::int64_t r = 0; r < panel.rows; ++r) {
    add(sums_[0], panel.data + r * panel.row_stride, panel.length, size_of(recipe_.work));
  }
}

void Recounts::save(std::byte* state) {
  std::uninitialized_copy_n(sums_, count_, reinterpret_cast<WideSum*>(state));
  for (std::int64_t i = 0; i < count_; ++i) sums_[i].clear();
}

void Recounts::merge(const std::byte* state) {
  for (std::int64_t i = 0; i < count_; ++i)
    sums_[i].add(reinterpret_cast<const WideSum*>(state)[i]);
}

void Recounts::finish(const ResultWriter& writer, std::int64_t first) {
  const Convert convert = find_conversion(DType::f64, recipe_.output);
  const std::uint64_t nan = Rounding(recipe_.output).nan;
  const int size = size_of(recipe_.output);
  for (std::int64_t i = 0; i < count_; ++i) {
    if (recipe_.has_init) {
      const std::uint64_t init = recipe_.init[(first + chosen_[i]) & 1];
      sums_[i].add(recipe_.work == DType::f32
                       ? std::bit_cast<float>(static_cast<std::uint32_t>(init))
                       : std::bit_cast<double>(init));
    }
    const double sum = sums_[i].take(recipe_.output);
    std::byte* const result = &results_[chosen_[i] * size];
    convert(result, reinterpret_cast<const std::byte*>(&sum), 1);
    if (std::isnan(sum)) std::memcpy(result, &nan, size);
  }
  writer.write(results_.data(), recipe_.output, first, outputs_);
}

}  // namespace flipfold::detail::cpu
