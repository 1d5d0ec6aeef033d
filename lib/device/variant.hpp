// A variant is everything that a kernel is specialised on, and is the key of the kernel cache.
// Compiling is slow, and an array's length changes more often than its kind. So a variant holds no
// extent, except those short enough to lie inside one pack.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "core/device_text.hpp"
#include "core/exact.hpp"
#include "core/reduce_plan.hpp"
#include "core/reverse_plan.hpp"

namespace flipfold::detail::device {

/// What all the kernels share. The kernel text says what each member means, under its name in
/// capitals.
struct LaunchConfig {
  int block = 1;
  int items = 1;
  int bands = 1;
  int burst = 1;
  int batch = 1;
  bool wide_index = false;
  bool arguments_in_memory = false;

  auto operator<=>(const LaunchConfig&) const = default;
};

struct MoveVariant {
  LaunchConfig config;
  int rank = 1;
  int word = 1;
  int cell_words = 1;
  int cells = 1;
  int in_alignment = 1;
  int out_alignment = 1;
  bool mirrored = false;
  bool strided = false;
  bool streaming = false;
  bool swap = false;
  std::array<std::uint8_t, max_shuffled_cell> order{};

  auto operator<=>(const MoveVariant&) const = default;
};

struct TransposeVariant {
  LaunchConfig config;
  int rank = 1;
  int cell = 1;
  int rows = 1;
  int cells = 1;
  int adjoining = 0;
  bool interleaved = false;
  bool streaming = false;

  auto operator<=>(const TransposeVariant&) const = default;
};

/// A recipe without its init and correction, which are arguments.
struct Operator {
  Operator() = default;
  Operator(const Recipe& recipe, bool has_wide_position);

  DType input{};
  Map map{};
  DType work{};
  Combine combine{};
  DType output{};
  Finish finish{};
  bool exact = false;
  Selection selection;
  bool with_indices = false;
  bool boolean_weights = false;
  bool wide_position = false;
  bool batch_invariant = false;
  bool unrounded = false;

  Recipe recipe() const {
    Recipe made{input,  map,   work,      combine,      output,
                finish, exact, selection, with_indices, boolean_weights};
    made.batch_invariant = batch_invariant;
    return made;
  }
  /// The size of the kernel text's `State`.
  int state_size() const;
  /// The values that one output has.
  int results() const { return unrounded ? unrounded_words : results_of(facts(combine), finish); }
  /// Whether it has a mask or weights.
  bool has_sides() const { return selection.masked || selection.weighted; }
  /// Whether it compares keys that kernels/key_lanes.cl can take.
  bool has_short_keys() const;

  auto operator<=>(const Operator&) const = default;
};

/// The shape of a reduction's item.
struct Pack {
  int outer = 1;
  int reduced = 1;
  int inner = 1;

  int outputs() const { return outer * inner; }
  int elements() const { return outer * reduced * inner; }

  auto operator<=>(const Pack&) const = default;
};

/// The counters at the start of `BufferRole::tickets`, and their room.
inline constexpr std::int64_t ticket_counters = 256;
inline constexpr std::int64_t ticket_counter_bytes = 4 * ticket_counters;

/// How a pass of a reduction stores what it finds.
struct OutputMode {
  int result_rank = 1;
  bool dense = false;
  bool last_group_merges = false;
  bool one_output = false;  ///< For the last group.

  auto operator<=>(const OutputMode&) const = default;
};

/// What the kernels of the built-in operators have.
struct ReducePass {
  LaunchConfig config;
  Operator op{};
  OutputMode output_mode = {};
  bool merging = false;
  bool folded = false;
  bool key_lanes = false;
  bool teams = false;
  bool members_adjacent = false;
  bool single_step = false;

  auto operator<=>(const ReducePass&) const = default;
};

/// How a pack's elements lie in a mask or in weights.
struct SidePack {
  bool dense = false;
  int alignment = 0;

  auto operator<=>(const SidePack&) const = default;
};

struct ReduceVariant : ReducePass {
  Pack pack = {};
  int kept_rank = 1;
  int reduced_rank = 1;
  int in_alignment = 1;
  int out_alignment = 0;
  int bundle = 1;
  bool row_by_row = false;
  SidePack mask = {};
  SidePack weights = {};

  auto operator<=>(const ReduceVariant&) const = default;
};

struct SegmentsVariant : ReducePass {
  int kept_rank = 1;
  int columns = 1;

  auto operator<=>(const SegmentsVariant&) const = default;
};

struct InvariantVariant : ReducePass {
  int kept_rank = 1;
  int reduced_rank = 1;
  int step = 1;
  int lanes = 1;
  int terms = 0;
  int in_alignment = 1;
  bool dense = false;
  bool row_by_row = false;

  auto operator<=>(const InvariantVariant&) const = default;
};

/// Some of a tile's axes, the innermost first.
struct AxisOrder {
  std::uint32_t digits = 0;
  int rank = 0;

  int operator[](int i) const { return static_cast<int>(digits >> 4 * i & 15); }
  void push_back(int d) { digits |= static_cast<std::uint32_t>(d) << 4 * rank++; }

  auto operator<=>(const AxisOrder&) const = default;
};

struct TileShape {
  int rank;
  int kept_rank;
  int stage_bytes;
  int grain;
  unsigned in_run;
  AxisOrder run_order;

  auto operator<=>(const TileShape&) const = default;
};

struct TileMoveVariant {
  LaunchConfig config;
  TileShape tile;
  int word;
  AxisOrder output_order = {};
  int stretch_axis = 0;
  int stretches = 1;

  auto operator<=>(const TileMoveVariant&) const = default;
};

struct TileReduceVariant : ReducePass {
  TileShape tile;
  AxisOrder output_order = {};
  int stretch_axis = 0;
  AxisOrder line_order = {};
  int line_axis = 0;
  int line = 0;
  bool dense_line = false;

  auto operator<=>(const TileReduceVariant&) const = default;
};

struct ExactFallbackVariant {
  LaunchConfig config;
  Operator op{};
  int kept_rank = 1;
  int reduced_rank = 1;
  int result_rank = 1;
  bool by_groups = false;
  bool last_group_merges = false;

  /// Room for the range of `work`, the carries of `max_exact_terms`, and a sign.
  int limbs() const { return op.work == DType::f64 ? 68 : 11; }
  /// A thread that has a core to itself takes several cache lines' worth of columns.
  int width() const {
    return config.block == 1 && config.batch == 1 && !op.selection.segmented ? 64 : 1;
  }

  auto operator<=>(const ExactFallbackVariant&) const = default;
};

struct CustomVariant {
  LaunchConfig config;
  const DeviceText* text = nullptr;
  /// What each array is widened from, if it is.
  std::array<DType, 2> halves = {DType::opaque, DType::opaque};
  int kept_rank = 1;
  int reduced_rank = 1;
  int result_rank = 1;
  int pack = 1;
  int x_alignment = 1;
  int y_alignment = 1;
  int active = 1;
  bool across = false;
  bool narrow = false;
  bool merging = false;
  bool teams = false;
  bool members_adjacent = false;

  auto operator<=>(const CustomVariant&) const = default;
};

using Variant =
    std::variant<MoveVariant, TransposeVariant, TileMoveVariant, ReduceVariant, TileReduceVariant,
                 SegmentsVariant, InvariantVariant, ExactFallbackVariant, CustomVariant>;

inline const LaunchConfig& config_of(const Variant& variant) {
  return std::visit([](const auto& kernel) -> const LaunchConfig& { return kernel.config; },
                    variant);
}

}  // namespace flipfold::detail::device
