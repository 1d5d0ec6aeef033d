#include "cpu/reduce/result_writer.hpp"

#include <bit>

#include "cpu/simd/convert_kernels.hpp"
#include "cpu/simd/result_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

struct Division {
  ResultKernels::Divide kernel;
  DType dividend;
  DType quotient;
};

/// Each gives what a division in f64 would, once that is rounded to the output.
Division choose_division(const ReducePlan& plan, DType total) {
  const ResultKernels& kernels = result_kernels();
  const Recipe& recipe = plan.recipe;
  const bool f32_serves = recipe.output != DType::f64;
  if (total == DType::f32 && f32_serves && plan.terms() <= 1 << 24)
    return {kernels.divide_f32, total, DType::f32};
  if (!is_float(total) && size_of(total) == 4) {
    const int bits =
        std::bit_width(static_cast<std::uint64_t>(plan.terms())) + 8 * size_of(recipe.input);
    if (f32_serves && bits <= 24) return {kernels.divide_i32_as_f32, total, DType::f32};
    if (bits <= 31) return {kernels.divide_i32_as_f64, total, DType::f64};
  }
  return {is_float(recipe.input) ? kernels.divide_f64 : kernels.divide_whole_f64, DType::f64,
          DType::f64};
}

}  // namespace

void ResultWriter::write(const std::byte* totals, DType type, std::int64_t first,
                         std::int64_t count) const {
  const DType output = plan_.recipe.output;
  std::byte* const place = place_of(first);
  std::byte* const results = place != nullptr ? place : results_;
  if (plan_.recipe.divide) {
    const Division division = choose_division(plan_, type);
    if (division.dividend != type) {
      find_conversion(type, division.dividend)(spare_, totals, count);
      totals = spare_;
    }
    std::byte* const quotients = division.quotient == output ? results : quotients_;
    division.kernel(quotients, totals, count, static_cast<double>(plan_.terms()));
    totals = quotients;
    type = division.quotient;
  }
  totals = converted(totals, type, count, results);
  if (totals != place) scatter_.put(totals, size_of(output), first, count);
}

void ResultWriter::write_pairs(const std::byte* least, const std::byte* greatest, DType type,
                               std::int64_t first, std::int64_t count) const {
  const int size = size_of(plan_.recipe.output);
  least = converted(least, type, count, results_);
  greatest = converted(greatest, type, count, quotients_);
  if (plan_.pair_stride == size) {
    result_kernels().interleave[std::countr_zero(static_cast<unsigned>(size))](spare_, least,
                                                                               greatest, count);
    scatter_.put(spare_, 2 * size, first, count);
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
