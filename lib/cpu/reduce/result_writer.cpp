#include "cpu/reduce/result_writer.hpp"

#include <bit>

#include "cpu/simd/convert_kernels.hpp"
#include "cpu/simd/result_kernels.hpp"

namespace flipfold::detail::cpu {

void ResultWriter::write(const std::byte* totals, DType type, std::int64_t first,
                         std::int64_t count) const {
  const DType output = plan_.recipe.output;
  if (plan_.recipe.divide) {
    const std::int64_t terms = plan_.terms();
    const bool in_f32 = type == DType::f32 && output != DType::f64 && terms <= 1 << 24;
    const DType quotient = in_f32 ? DType::f32 : DType::f64;
    find_conversion(type, quotient)(quotients_, totals, count);
    const ResultKernels& kernels = result_kernels();
    const auto divide = in_f32                         ? kernels.divide_f32
                        : is_float(plan_.recipe.input) ? kernels.divide_f64
                                                       : kernels.divide_whole_f64;
    divide(quotients_, count, static_cast<double>(terms));
    totals = quotients_;
    type = quotient;
  }
  scatter_.put(converted(totals, type, count, results_), size_of(output), first, count);
}

void ResultWriter::write_pairs(const std::byte* least, const std::byte* greatest, DType type,
                               std::int64_t first, std::int64_t count) const {
  const int size = size_of(plan_.recipe.output);
  least = converted(least, type, count, results_);
  greatest = converted(greatest, type, count, quotients_);
  if (plan_.pair_stride == size) {
    result_kernels().interleave[std::countr_zero(static_cast<unsigned>(size))](pairs_, least,
                                                                               greatest, count);
    scatter_.put(pairs_, 2 * size, first, count);
  } else {
    scatter_.put(least, size, first, count);
    scatter_.put(greatest, size, first, count, plan_.pair_stride);
  }
}

const std::byte* ResultWriter::converted(const std::byte* totals, DType type, std::int64_t count,
                                         std::byte* room) const {
  if (type == plan_.recipe.output) return totals;
  find_conversion(type, plan_.recipe.output)(room, totals, count);
  return room;
}

}  // namespace flipfold::detail::cpu
