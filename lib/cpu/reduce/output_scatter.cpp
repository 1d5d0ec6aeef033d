#include "cpu/reduce/output_scatter.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#include "cpu/runtime/prefetch.hpp"
#include "cpu/simd/result_kernels.hpp"
#include "cpu/simd/transpose_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A shorter run is mostly the partial lines at its ends.
constexpr std::int64_t least_streamed_bytes = 8 * cache_line;
/// Fewer outputs stay in the cache, in whatever order they are written.
constexpr std::int64_t least_transposed_outputs = 4096;
/// With more terms to each, writing them is a small part of the work.
constexpr std::int64_t most_transposed_terms = 512;
/// The longest run of the destination that is worth waiting for.
constexpr std::int64_t most_run_bytes = 1024;
/// How many runs ahead the destination is prefetched.
constexpr std::int64_t runs_ahead = 8;

template <std::size_t Size>
void store_strided(std::byte* to, std::int64_t stride, const std::byte* from, std::int64_t count) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * stride, from + i * Size, Size);
}

}  // namespace

OutputTranspose::OutputTranspose(const ReducePlan& plan) {
  // A segment's result may be written twice, and must then keep its order.
  if (plan.result.size() == 1 || plan.recipe.selection.segmented ||
      plan.outputs() <= least_transposed_outputs || plan.terms() > most_transposed_terms)
    return;
  const int one = size_of(plan.recipe.output);
  size = plan.recipe.results() == 2 && plan.pair_stride == one ? 2 * one : one;
  if (find_transpose(size) == nullptr) return;
  std::int64_t inside = plan.result.back().extent;
  for (int d = plan.result.size() - 2; d >= 0; inside *= plan.result[d--].extent) {
    if (plan.result[d].destination != size) continue;
    outputs_apart = inside;
    extent = plan.result[d].extent;
  }
}

OutputScatter::OutputScatter(const ReducePlan& plan, std::byte* destination, bool streams,
                             Arena& arena)
    : plan_(plan),
      destination_(destination + plan.destination_offset),
      streams_(streams),
      transpose_(plan) {
  if (transpose_.outputs_apart == 0) return;
  room_ = arena.take(held_bytes / 8);
  stage_ = arena.take(stage_bytes / 8);
}

OutputScatter::~OutputScatter() {
  release();
  if (streams_) hwy::FlushStream();
}

/// Calls `visit(place, done, run)` for each stretch along the destination's last axis.
void OutputScatter::for_each_run(std::int64_t first, std::int64_t count, const auto& visit) const {
  const std::int64_t extent = plan_.result.back().extent;
  Odometer at(plan_.result, first);
  std::int64_t left_in_row = extent - at.index(plan_.result.size() - 1);
  for (std::int64_t done = 0; done < count; left_in_row = extent, at.next_row()) {
    const std::int64_t run = std::min(left_in_row, count - done);
    visit(destination_ + at->destination, done, run);
    done += run;
  }
}

void OutputScatter::put_run(std::byte* to, const std::byte* from, std::int64_t bytes) const {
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

void OutputScatter::put_in_order(const std::byte* results, int size, std::int64_t first,
                                 std::int64_t count, std::int64_t shift) const {
  const std::int64_t stride = plan_.result.back().destination;
  const auto spread = size == 1   ? store_strided<1>
                      : size == 2 ? store_strided<2>
                      : size == 4 ? store_strided<4>
                      : size == 8 ? store_strided<8>
                                  : store_strided<16>;
  for_each_run(first, count, [&](std::byte* place, std::int64_t done, std::int64_t run) {
    if (stride == size) return put_run(place + shift, results + done * size, run * size);
    spread(place + shift, stride, results + done * size, run);
  });
}

void OutputScatter::put_across(const Rows& block) const {
  const int size = transpose_.size;
  const std::int64_t stride = plan_.result.back().destination;
  const std::int64_t pitch = block.count * size;
  const std::int64_t bytes = block.rows * size;
  const std::byte* const end = block.results + block.rows * pitch + cache_line;
  const Transpose transpose = find_transpose(size);
  for_each_run(block.first, block.count,
               [&](std::byte* place, std::int64_t done, std::int64_t run) {
                 for (std::int64_t j = 0, count = 0; j < run; j += count) {
                   count = std::min(run - j, stage_bytes / bytes);
                   transpose(stage_, bytes,
                             {block.results + (done + j) * size, end, block.rows, count, pitch});
                   if (stride == bytes) {
                     put_run(place + j * stride, stage_, count * bytes);
                     continue;
                   }
                   for (std::int64_t i = 0; i < count; ++i) {
                     std::byte* const to = place + (j + i) * stride;
                     if (streams_ && bytes >= least_streamed_bytes) {
                       prefetch(to, runs_ahead * stride);
                       prefetch(to, runs_ahead * stride + bytes - 1);
                     } else {
                       prefetch(to, runs_ahead * stride, runs_ahead * stride + bytes);
                     }
                     put_run(to, stage_ + i * bytes, bytes);
                   }
                 }
               });
}

void OutputScatter::release() {
  if (held_.rows == 1) put_in_order(room_, transpose_.size, held_.first, held_.count, 0);
  if (held_.rows > 1) put_across(held_);
  held_.rows = 0;
}

std::int64_t OutputScatter::hold(const Rows& block) {
  const std::int64_t pitch = block.count * transpose_.size;
  const std::int64_t most = std::min(held_bytes / pitch, most_run_bytes / transpose_.size);
  const bool follows = block.first == held_.first + held_.rows * transpose_.outputs_apart &&
                       block.count == held_.count &&
                       block.first / transpose_.outputs_apart % transpose_.extent != 0;
  if (!follows || held_.rows == most) release();
  if (held_.rows == 0) held_ = {room_, block.first, block.count, 0};
  const std::int64_t rows = std::min(block.rows, most - held_.rows);
  std::memcpy(room_ + held_.rows * pitch, block.results, static_cast<std::size_t>(rows * pitch));
  held_.rows += rows;
  return rows;
}

void OutputScatter::put(const std::byte* results, int size, std::int64_t first, std::int64_t count,
                        std::int64_t shift) {
  const std::int64_t apart = transpose_.outputs_apart;
  if (apart == 0 || shift != 0) return put_in_order(results, size, first, count, shift);
  for (std::int64_t taken = 0; count > 0; count -= taken, first += taken, results += taken * size) {
    const std::int64_t rows = std::min({count / apart, most_run_bytes / size,
                                        transpose_.extent - first / apart % transpose_.extent});
    if (first % apart != 0 || rows == 0) {
      taken = std::min(count, apart - first % apart);
      hold({results, first, taken, 1});
    } else if (rows * size < cache_line) {
      taken = hold({results, first, apart, rows}) * apart;
    } else {
      put_across({results, first, apart, rows});
      taken = rows * apart;
    }
  }
}

std::byte* OutputScatter::place_of(int size, std::int64_t first) const {
  const bool is_dense = plan_.result.size() == 1 && plan_.result.back().destination == size;
  return is_dense && !streams_ ? destination_ + first * size : nullptr;
}

void OutputScatter::read(std::byte* results, std::int64_t first, std::int64_t count) const {
  const int size = size_of(plan_.recipe.output);
  const std::int64_t stride = plan_.result.back().destination;
  for_each_run(first, count, [&](const std::byte* place, std::int64_t done, std::int64_t run) {
    const std::int64_t together = stride == size ? run : 1;
    for (std::int64_t i = 0; i < run; i += together)
      std::memcpy(results + (done + i) * size, place + i * stride, together * size);
  });
}

}  // namespace flipfold::detail::cpu
