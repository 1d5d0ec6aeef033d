#include "cpu/result_writer.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "cpu/convert_kernels.hpp"
#include "cpu/prefetch.hpp"
#include "cpu/result_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A shorter run is mostly the partial lines at its ends.
constexpr std::int64_t least_streamed_bytes = 8 * cache_line;

template <std::size_t Size>
void scatter(std::byte* to, std::int64_t stride, const std::byte* from, std::int64_t count) {
  // A tile that comes soon writes the next line of each.
  if (stride >= cache_line && reinterpret_cast<std::uintptr_t>(to) % cache_line < Size) {
    for (std::int64_t i = 0; i < count; ++i) prefetch(to, i * stride + 2 * cache_line);
  }
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * stride, from + i * Size, Size);
}

}  // namespace

ResultWriter::~ResultWriter() {
  if (streams_) hwy::FlushStream();
}

void ResultWriter::write(const std::byte* totals, DType type, std::int64_t first,
                         std::int64_t count) const {
  const DType output = plan_.recipe.output;
  if (plan_.recipe.divide) {
    const std::int64_t terms = plan_.terms();
    const bool in_f32 = type == DType::f32 && output != DType::f64 && terms <= 1 << 24;
    const DType quotient = in_f32 ? DType::f32 : DType::f64;
    find_conversion(type, quotient)(quotients_, totals, count);
    const ResultKernels& kernels = result_kernels();
    (in_f32 ? kernels.divide_f32 : kernels.divide_f64)(quotients_, count,
                                                       static_cast<double>(terms));
    totals = quotients_;
    type = quotient;
  }
  put(converted(totals, type, count, results_), size_of(output), first, count);
}

void ResultWriter::write_pairs(const std::byte* least, const std::byte* greatest, DType type,
                               std::int64_t first, std::int64_t count) const {
  const int size = size_of(plan_.recipe.output);
  least = converted(least, type, count, results_);
  greatest = converted(greatest, type, count, quotients_);
  if (plan_.pair_stride == size) {
    result_kernels().interleave[std::countr_zero(static_cast<unsigned>(size))](pairs_, least,
                                                                               greatest, count);
    put(pairs_, 2 * size, first, count);
  } else {
    put(least, size, first, count);
    put(greatest, size, first, count, plan_.pair_stride);
  }
}

const std::byte* ResultWriter::converted(const std::byte* totals, DType type, std::int64_t count,
                                         std::byte* room) const {
  if (type == plan_.recipe.output) return totals;
  find_conversion(type, plan_.recipe.output)(room, totals, count);
  return room;
}

void ResultWriter::put(const std::byte* results, int size, std::int64_t first, std::int64_t count,
                       std::int64_t shift) const {
  const Axis& row = plan_.result.back();
  const auto spread = size == 1   ? scatter<1>
                      : size == 2 ? scatter<2>
                      : size == 4 ? scatter<4>
                      : size == 8 ? scatter<8>
                                  : scatter<16>;
  Odometer at(plan_.result, first);
  std::int64_t left_in_row = row.extent - at.index(plan_.result.size() - 1);
  for (std::int64_t done = 0; done < count; left_in_row = row.extent) {
    const std::int64_t run = std::min(left_in_row, count - done);
    std::byte* const to = destination_ + shift + at.out();
    if (row.out == size) {
      put_run(to, results + done * size, run * size);
    } else {
      spread(to, row.out, results + done * size, run);
    }
    done += run;
    at.next_row();
  }
}

void ResultWriter::put_run(std::byte* to, const std::byte* from, std::int64_t bytes) const {
  std::int64_t done = 0;
  if (streams_ && bytes >= least_streamed_bytes) {
    const std::int64_t head = -reinterpret_cast<std::intptr_t>(to) & (cache_line - 1);
    const std::int64_t lines = (bytes - head) & -cache_line;
    std::memcpy(to, from, static_cast<std::size_t>(head));
    result_kernels().stream_lines(to + head, from + head, lines);
    done = head + lines;
  }
  std::memcpy(to + done, from + done, static_cast<std::size_t>(bytes - done));
}

void ResultWriter::read(std::byte* results, std::int64_t first, std::int64_t count) const {
  const int size = size_of(plan_.recipe.output);
  Odometer at(plan_.result, first);
  if (plan_.result.size() == 1 && plan_.result[0].out == size) {
    std::memcpy(results, destination_ + at.out(), count * size);
    return;
  }
  for (std::int64_t i = 0; i < count; ++i, at.advance()) {
    std::memcpy(results + i * size, destination_ + at.out(), size);
  }
}

}  // namespace flipfold::detail::cpu
