#include "cpu/result_writer.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/convert_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

template <std::size_t Size>
void scatter(std::byte* to, std::int64_t stride, const std::byte* from, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * stride, from + i * Size, Size);
}

}  // namespace

void ResultWriter::write(const std::byte* totals, DType type, std::int64_t first,
                         std::int64_t count, std::int64_t shift) const {
  if (plan_.recipe.divide) {
    find_conversion(type, DType::f64)(quotients_, totals, count);
    const auto terms = static_cast<double>(plan_.terms());
    for (std::int64_t i = 0; i < count; ++i) reinterpret_cast<double*>(quotients_)[i] /= terms;
    totals = quotients_;
    type = DType::f64;
  }

  const Convert convert = find_conversion(type, plan_.recipe.output);
  const int size = size_of(plan_.recipe.output);
  const Axis& row = plan_.result.back();
  Odometer at(plan_.result, first);
  std::int64_t left_in_row = row.extent - at.index(plan_.result.size() - 1);
  std::byte* const base = destination_ + plan_.out_offset + shift;
  if (count == 1 || (row.out == size && count <= left_in_row)) {
    convert(base + at.out(), totals, count);
    return;
  }

  convert(results_, totals, count);
  const auto put = size == 1   ? scatter<1>
                   : size == 2 ? scatter<2>
                   : size == 4 ? scatter<4>
                               : scatter<8>;
  for (std::int64_t done = 0; done < count; left_in_row = row.extent) {
    const std::int64_t run = std::min(left_in_row, count - done);
    put(base + at.out(), row.out, results_ + done * size, run);
    done += run;
    at.next_row();
  }
}

void ResultWriter::read(std::byte* results, std::int64_t first, std::int64_t count) const {
  const int size = size_of(plan_.recipe.output);
  const std::byte* const base = destination_ + plan_.out_offset;
  Odometer at(plan_.result, first);
  if (plan_.result.size() == 1 && plan_.result[0].out == size) {
    std::memcpy(results, base + at.out(), count * size);
    return;
  }
  for (std::int64_t i = 0; i < count; ++i, at.advance()) {
    std::memcpy(results + i * size, base + at.out(), size);
  }
}

}  // namespace flipfold::detail::cpu
