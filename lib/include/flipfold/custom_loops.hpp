// The loops over terms, which are compiled with a user's operator and flags. Those for numbers are
// written so that a compiler vectorises them at -O2: with fixed counts, into local arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "flipfold/custom_erased.hpp"
#include "flipfold/prefetch.hpp"

namespace flipfold::detail {

/// `Types` is a Typed, of custom_typed.hpp.
template <class R, class Types>
class CustomLoops {
  using X = typename Types::X;
  using Y = typename Types::Y;
  using Total = typename Types::Total;
  static constexpr bool of_numbers = std::is_arithmetic_v<Total>;
  static constexpr std::int64_t block = 16;
  static constexpr Step dense{sizeof(X), sizeof(Y)};

 public:
  /// Gives `bool` a plain vector, and lets one of numbers grow without being cleared.
  struct Cell {
    // NOLINTNEXTLINE(modernize-use-equals-default): `= default` would clear it
    Cell()
      requires of_numbers
    {}
    explicit Cell(Total value) : total(std::move(value)) {}
    Total total;
  };

  explicit CustomLoops(const R& reduction) : reduction_(reduction) {}

  R& reduction() { return reduction_; }

  /// Appends the fold of each output's terms.
  void append(std::vector<Cell>& cells, const Terms& terms) {
    const std::size_t base = cells.size();
    if constexpr (of_numbers) {
      const bool by_columns = terms.across == dense && terms.outputs >= block;
      if (by_columns || (terms.down == dense &&
                         (R::flipfold_commutative || terms.count <= most_ordered_row_terms))) {
        cells.resize(base + static_cast<std::size_t>(terms.outputs));
        return by_columns ? fold_columns(&cells[base], terms) : fold_rows(&cells[base], terms);
      }
    }
    for (std::int64_t j = 0; j < terms.outputs; ++j)
      cells.emplace_back(fold<1>(start_of(terms) + terms.across * j, terms.down));
    add_rest(&cells[base], terms);
  }

  /// Combines each of `width` cells with one of `more`, which goes on the right.
  void add_row(Cell* cells, Cell* more, std::int64_t width) {
    std::int64_t j = 0;
    if constexpr (of_numbers) {
      for (; j + block <= width; j += block)
        add_block(cells + j, false, [&](std::int64_t i) { return more[j + i].total; });
    }
    for (; j < width; ++j) add(cells[j].total, std::move(more[j].total));
  }

 private:
  /// Where a term is, in the two arrays.
  struct Place {
    const std::byte* x;
    const std::byte* y;

    Place operator+(Step step) const { return {x + step.x, y + step.y}; }
  };

  static Place start_of(const Terms& terms) { return {terms.x, terms.y}; }

  /// Prefetches for `count` terms that lie side by side.
  static void prefetch_terms(Place at, std::int64_t count, std::int64_t ahead) {
    for (std::int64_t i = 0; ahead != 0 && i < count * dense.x; i += 64) prefetch(at.x, ahead + i);
  }

  Total combine(Total&& left, Total&& right) {
    return static_cast<Total>(reduction_.combine(std::move(left), std::move(right)));
  }

  void add(Total& total, Total more) { total = combine(std::move(total), std::move(more)); }

  /// `Count` terms, as a tree. A total that takes four at a time waits for itself only once.
  template <int Count>
  [[gnu::always_inline]] Total fold(Place at, Step down) {
    if constexpr (Count == 1) {
      return static_cast<Total>(Types::lift(reduction_, *reinterpret_cast<const X*>(at.x),
                                            *reinterpret_cast<const Y*>(at.y)));
    } else {
      return combine(fold<Count / 2>(at, down),
                     fold<Count - Count / 2>(at + down * (Count / 2), down));
    }
  }

  /// Any strides and any type. Each cell has its output's first term already.
  void add_rest(Cell* cells, const Terms terms) {
    const auto add_rows = [&]<int Count>(std::int64_t r) {
      const Place row = start_of(terms) + terms.down * r;
      for (std::int64_t j = 0; j < terms.outputs; ++j)
        add(cells[j].total, fold<Count>(row + terms.across * j, terms.down));
    };
    std::int64_t r = 1;
    for (; r + 4 <= terms.count; r += 4) add_rows.template operator()<4>(r);
    for (; r < terms.count; ++r) add_rows.template operator()<1>(r);
  }

  /// Adds `number(i)` to each of a block of cells, or with `is_first` starts them with it.
  [[gnu::always_inline]] void add_block(Cell* cells, bool is_first, const auto& number) {
    std::array<Total, block> local;
    Total* const numbers = local.data();
    for (std::int64_t i = 0; i < block; ++i) numbers[i] = number(i);
    if (is_first) {
      for (std::int64_t i = 0; i < block; ++i) cells[i].total = numbers[i];
    } else {
      for (std::int64_t i = 0; i < block; ++i) add(cells[i].total, numbers[i]);
    }
  }

  template <int Count>
  void add_to_columns(Cell* cells, const Terms terms, std::int64_t r) {
    Place at = start_of(terms) + terms.down * r;
    std::int64_t j = 0;
    for (; j + block <= terms.outputs; j += block, at = at + dense * block) {
      for (int k = 0; terms.ahead != 0 && k < Count; ++k)
        prefetch_terms(at + terms.down * k, block, terms.ahead);
      add_block(cells + j, r == 0, [&](std::int64_t i) __attribute__((always_inline)) {
        return fold<Count>(at + dense * i, terms.down);
      });
    }
    for (; j < terms.outputs; ++j, at = at + dense) {
      if (r == 0) {
        cells[j].total = fold<Count>(at, terms.down);
      } else {
        add(cells[j].total, fold<Count>(at, terms.down));
      }
    }
  }

  /// For numbers, where neighbouring outputs' terms lie side by side.
  void fold_columns(Cell* cells, const Terms& terms) {
    std::int64_t r = 0;
    for (; r + 4 <= terms.count; r += 4) add_to_columns<4>(cells, terms, r);
    for (; r < terms.count; ++r) add_to_columns<1>(cells, terms, r);
  }

  /// Takes whole blocks of rows, if they have `Length` terms and no gaps. Returns how many rows.
  template <int Length>
  std::int64_t fold_tiny_rows(Cell* cells, const Terms terms) {
    if (terms.count != Length || terms.across != dense * Length) return 0;
    std::int64_t j = 0;
    for (; j + block <= terms.outputs; j += block) {
      const Place at = start_of(terms) + dense * (Length * j);
      prefetch_terms(at, Length * block, terms.ahead);
      add_block(cells + j, true, [&](std::int64_t i) __attribute__((always_inline)) {
        return fold<Length>(at + dense * (Length * i), dense);
      });
    }
    return j;
  }

  /// Folds some whole blocks of terms, which take the lanes in turn.
  [[gnu::always_inline]] Total fold_in_lanes(Place at, std::int64_t count, std::int64_t ahead) {
    std::array<Total, block> local;
    Total* const lanes = local.data();
    prefetch_terms(at, block, ahead);
    for (std::int64_t i = 0; i < block; ++i) lanes[i] = fold<1>(at + dense * i, dense);
    std::int64_t r = block;
    for (; r + 4 * block <= count; r += 4 * block) {
      prefetch_terms(at + dense * r, 4 * block, ahead);
      for (std::int64_t i = 0; i < block; ++i)
        add(lanes[i], fold<4>(at + dense * (r + i), dense * block));
    }
    for (; r < count; r += block) {
      prefetch_terms(at + dense * r, block, ahead);
      for (std::int64_t i = 0; i < block; ++i) add(lanes[i], fold<1>(at + dense * (r + i), dense));
    }
    for (std::int64_t i = 0; i < block / 2; ++i) add(lanes[i], lanes[i + block / 2]);
    for (std::int64_t i = 0; i < block / 4; ++i) add(lanes[i], lanes[i + block / 4]);
    add(lanes[0], lanes[2]);
    add(lanes[1], lanes[3]);
    return combine(std::move(lanes[0]), std::move(lanes[1]));
  }

  /// For numbers, where each output's terms lie side by side.
  void fold_rows(Cell* cells, const Terms terms) {
    const std::int64_t taken = fold_tiny_rows<2>(cells, terms) + fold_tiny_rows<3>(cells, terms) +
                               fold_tiny_rows<4>(cells, terms);
    const std::int64_t in_lanes = R::flipfold_commutative ? terms.count / block * block : 0;
    for (std::int64_t j = taken; j < terms.outputs; ++j) {
      const Place row = start_of(terms) + terms.across * j;
      Total total = in_lanes > 0 ? fold_in_lanes(row, in_lanes, terms.ahead) : fold<1>(row, dense);
      std::int64_t r = in_lanes > 0 ? in_lanes : 1;
      prefetch_terms(row + dense * r, terms.count - r, terms.ahead);
      for (; r + 4 <= terms.count; r += 4) add(total, fold<4>(row + dense * r, dense));
      for (; r < terms.count; ++r) add(total, fold<1>(row + dense * r, dense));
      cells[j].total = total;
    }
  }

  R reduction_;
};

}  // namespace flipfold::detail
