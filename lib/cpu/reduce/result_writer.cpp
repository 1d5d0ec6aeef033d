#include "cpu/reduce/result_writer.hpp"

#include <bit>
#include <cstring>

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
Division choose_division(const Recipe& recipe, std::int64_t terms, DType total) {
  const ResultKernels& kernels = result_kernels();
  const bool f32_serves = recipe.output != DType::f64;
  if (total == DType::f32 && f32_serves && terms <= 1 << 24)
    return {kernels.divide_f32, total, DType::f32};
  if (!is_float(total) && size_of(total) == 4) {
    const int bits = std::bit_width(static_cast<std::uint64_t>(terms)) + 8 * size_of(recipe.input);
    if (f32_serves && bits <= 24) return {kernels.divide_i32_as_f32, total, DType::f32};
    if (bits <= 31) return {kernels.divide_i32_as_f64, total, DType::f64};
  }
  return {is_float(recipe.input) ? kernels.divide_f64 : kernels.divide_whole_f64, DType::f64,
          DType::f64};
}

/// Whether an output with no terms may have another result than the fold of the stand-ins for them.
bool stand_ins_can_show(const Recipe& recipe) {
  return is_float(recipe.output) && !recipe.needs_position() &&
         (recipe.compares() || (recipe.combine == Combine::add && recipe.finish == Finish::none));
}

/// Which of two NaNs an addition passes on depends on how the compiler has ordered its operands.
const std::byte* with_one_nan(const std::byte* results, DType type, std::int64_t count,
                              std::byte* room) {
  const auto size = static_cast<unsigned>(size_of(type));
  if (!result_kernels().has_nan[std::countr_zero(size) - 1](results, count, infinity_bits(type)))
    return results;
  for (std::int64_t j = 0; j < count; ++j) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, results + j * size, size);
    if (bits % sign_bit(type) > infinity_bits(type)) bits = key_code(type, false).quiet_nan;
    std::memcpy(room + j * size, &bits, size);
  }
  return room;
}

}  // namespace

/// Divides sums or takes their roots, and updates `type`. It uses `results` if that is the
/// output's.
const std::byte* ResultWriter::finished(const std::byte* totals, DType& type, std::int64_t count,
                                        std::byte* results) const {
  const Recipe& recipe = plan_.recipe;
  const ResultKernels& kernels = result_kernels();
  const DType real = type == DType::f32 && !recipe.divides() ? type : DType::f64;
  const Division division = recipe.divides() && terms_.of_output == nullptr
                                ? choose_division(recipe, terms_.each, type)
                                : Division{nullptr, real, real};
  if (division.dividend != type) {
    find_conversion(type, division.dividend)(spare_, totals, count);
    totals = spare_;
  }
  type = division.quotient;
  std::byte* const to = type == recipe.output ? results : quotients_;
  if (division.kernel != nullptr) {
    division.kernel(to, totals, count, static_cast<double>(terms_.each));
  } else if (recipe.divides()) {
    kernels.divide_each(to, totals, count, terms_.of_output);
  } else {
    (type == DType::f32 ? kernels.root_f32 : kernels.root_f64)(to, totals, count);
  }
  return to;
}

/// An output with no terms is `init`, or else +0 for a sum and NaN for an extreme.
void ResultWriter::replace_empty(std::byte* results, std::int64_t first, std::int64_t count) const {
  const Recipe& recipe = plan_.recipe;
  const int size = size_of(recipe.output);
  std::array<std::uint64_t, 2> nothing{};
  for (std::size_t parity = 0; parity < nothing.size(); ++parity) {
    if (recipe.has_init) {
      find_conversion(recipe.work, recipe.output)(
          reinterpret_cast<std::byte*>(&nothing[parity]),
          reinterpret_cast<const std::byte*>(&recipe.init[parity]), 1);
      if (nothing[parity] % sign_bit(recipe.output) > infinity_bits(recipe.output))
        nothing[parity] = key_code(recipe.output, false).quiet_nan;
    } else if (recipe.compares()) {
      nothing[parity] = key_code(recipe.output, false).quiet_nan;
    }
  }
  for (std::int64_t j = 0; j < count; ++j) {
    if (terms_[j] == 0) std::memcpy(results + j * size, &nothing[(first + j) & 1], size);
  }
}

void ResultWriter::write(const std::byte* totals, DType type, std::int64_t first,
                         std::int64_t count) const {
  const Recipe& recipe = plan_.recipe;
  const DType output = recipe.output;
  std::byte* const place = place_of(first);
  std::byte* const results = place != nullptr ? place : results_;
  if (recipe.finish != Finish::none && recipe.combine == Combine::add && !recipe.exact)
    totals = finished(totals, type, count, results);
  totals = converted(totals, type, count, results);
  if (terms_.may_be_zero && stand_ins_can_show(recipe)) {
    if (totals != results) std::memcpy(results, totals, count * size_of(output));
    replace_empty(results, first, count);
    totals = results;
  }
  if (totals != place) scatter_.put(totals, size_of(output), first, count);
}

void ResultWriter::write_pairs(const std::byte* firsts, const std::byte* seconds, DType type,
                               std::int64_t first, std::int64_t count) const {
  const int size = size_of(plan_.recipe.output);
  firsts = converted(firsts, type, count, results_);
  seconds = converted(seconds, type, count, quotients_);
  if (plan_.pair_stride == size) {
    result_kernels().interleave[std::countr_zero(static_cast<unsigned>(size))](spare_, firsts,
                                                                               seconds, count);
    scatter_.put(spare_, 2 * size, first, count);
  } else {
    scatter_.put(firsts, size, first, count);
    scatter_.put(seconds, size, first, count, plan_.pair_stride);
  }
}

const std::byte* ResultWriter::converted(const std::byte* totals, DType type, std::int64_t count,
                                         std::byte* room) const {
  if (type != plan_.recipe.output) {
    find_conversion(type, plan_.recipe.output)(room, totals, count);
    totals = room;
  }
  return plan_.recipe.batch_invariant ? with_one_nan(totals, plan_.recipe.output, count, room)
                                      : totals;
}

}  // namespace flipfold::detail::cpu
