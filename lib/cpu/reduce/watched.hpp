#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cpu/reduce/arg_accumulator.hpp"
#include "cpu/reduce/cascade.hpp"
#include "cpu/simd/convert_kernels.hpp"

namespace flipfold::detail::cpu {

/// An accumulator of staged terms, and another that reduces the marks of the real ones in step with
/// it. That tells how many terms each output has or, for a search, where its first one is.
template <class Accumulator>
class Watched {
  static constexpr bool searches = std::is_same_v<Accumulator, ArgAccumulator>;
  using Watcher = std::conditional_t<searches, ArgAccumulator, CascadeAccumulator>;

 public:
  static std::int64_t scratch_bytes(const Recipe& recipe, std::int64_t width) {
    return Accumulator::scratch_bytes(recipe, width) +
           Watcher::scratch_bytes(recipe_of_marks(recipe), width) + Arena::piece_bytes(width);
  }
  static std::int64_t state_bytes(const Recipe& recipe, std::int64_t width) {
    return Accumulator::state_bytes(recipe, width) +
           Watcher::state_bytes(recipe_of_marks(recipe), width);
  }

  Watched(const Recipe& recipe, const Reading& reading, Arena& arena, std::int64_t width)
      : marks_reading_(reading_of_fold(recipe_of_marks(recipe))),
        terms_(recipe, reading, arena, width),
        marks_(recipe_of_marks(recipe), marks_reading_, arena, width),
        terms_state_bytes_(Accumulator::state_bytes(recipe, width)),
        counts_(arena.take(width)) {}

  void start(std::int64_t outputs) {
    terms_.start(outputs);
    marks_.start(outputs);
  }
  void add_columns(const Panel& panel) {
    terms_.add_columns(panel);
    marks_.add_columns(panel.side_panel());
  }
  void add_rows(const Panel& panel) {
    terms_.add_rows(panel);
    marks_.add_rows(panel.side_panel());
  }
  void set_row(std::int64_t output, const Panel& row)
    requires requires { &Accumulator::set_row; }
  {
    terms_.set_row(output, row);
    marks_.set_row(output, row.side_panel());
  }
  void add_all(const Panel& panel) {
    terms_.add_all(panel);
    marks_.add_all(panel.side_panel());
  }
  void save(std::byte* state) {
    terms_.save(state);
    marks_.save(state + terms_state_bytes_);
  }
  void merge(const std::byte* state) {
    terms_.merge(state);
    marks_.merge(state + terms_state_bytes_);
  }
  void deinterleave(const LaneMap& map, std::int64_t outputs)
    requires requires { &Accumulator::deinterleave; }
  {
    terms_.deinterleave(map, outputs);
    marks_.deinterleave(map, outputs);
  }

  void finish(const ResultWriter& writer, std::int64_t first) {
    if constexpr (searches) {
      terms_.correct_by(marks_);
      terms_.finish(writer, first);
    } else {
      find_conversion(marks_.type(), DType::i64)(counts_, marks_.results(0), marks_.outputs());
      terms_.finish(writer.with_terms({0, reinterpret_cast<const std::int64_t*>(counts_)}), first);
    }
  }

  Accumulator& watched() { return terms_; }

 private:
  /// Unless there may be a division, it is enough to know whether there is a term, which is
  /// quicker.
  static const Recipe& recipe_of_marks(const Recipe& recipe) {
    using enum DType;
    static constexpr Recipe first{u8, Map::identity, u8, Combine::argmax, i64};
    static constexpr Recipe count{u8, Map::nonzero, i64, Combine::add, i64};
    static constexpr Recipe any{u8, Map::identity, u8, Combine::max, u8};
    return searches ? first : recipe.divides() || recipe.unrounded ? count : any;
  }

  Reading marks_reading_;
  Accumulator terms_;
  Watcher marks_;
  std::int64_t terms_state_bytes_;
  std::byte* counts_;
};

/// The accumulator of the terms themselves.
template <class Accumulator>
auto& unwatched(Accumulator& accumulator) {
  if constexpr (requires { accumulator.watched(); }) {
    return accumulator.watched();
  } else {
    return accumulator;
  }
}

}  // namespace flipfold::detail::cpu
