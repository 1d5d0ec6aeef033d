// The argument checks that reverse and the reductions share. Each throws InvalidArgument.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "flipfold/device.hpp"
#include "flipfold/options.hpp"
#include "flipfold/view.hpp"

namespace flipfold::detail {

/// Bit `d` stands for dim `d`.
using DimSet = std::uint64_t;

constexpr bool contains(DimSet dims, int dim) { return ((dims >> dim) & 1U) != 0; }

/// Counts a negative dim from the end. `argument` names it in the message.
int checked_dim(std::string_view argument, std::int64_t dim, int rank);
DimSet checked_dims(std::string_view argument, const Dims& dims, int rank);
void check_range(std::string_view argument, Range range, std::int64_t extent);

/// The destination has this type and shape, and no two of its elements can share a byte.
void check_destination(const Layout& destination, Element element, const Shape& shape,
                       std::string_view argument = "destination");

/// The byte strides that `layout` has once it is broadcast to `shape`, as NumPy does it.
Strides broadcast_strides(std::string_view argument, const Layout& layout, const Shape& shape);

inline constexpr int max_items_per_thread = 1024;
inline constexpr int max_threads = 1024;

/// The knobs of a call, once checked. Zero leaves the choice to the back end.
struct Knobs {
  int items_per_thread = 0;
  int block_size = 0;
  int threads = 0;
  ThreadPool* pool = nullptr;
};

int checked_knob(std::string_view knob, std::int64_t value, int limit);
inline int checked_knob(std::string_view knob, const std::optional<std::int64_t>& value,
                        int limit) {
  return value ? checked_knob(knob, *value, limit) : 0;
}

Knobs checked_knobs(const auto& options, const DeviceInfo& device) {
  return {checked_knob("items_per_thread", options.items_per_thread, max_items_per_thread),
          checked_knob("block_size", options.block_size, device.max_block_size),
          checked_knob("threads", options.threads, max_threads), options.pool};
}

/// No system has smaller pages.
inline constexpr std::int64_t least_page_bytes = 4096;

/// Whether a whole page may lie between two elements of `layout`.
bool has_holes(const Layout& layout);

enum class Overlap : std::uint8_t { none, same_view, partial };

/// Compares the byte ranges of two views on one device.
Overlap overlap(const RawView& a, const RawView& b);

}  // namespace flipfold::detail
