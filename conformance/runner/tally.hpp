// How much was tried, for a clause or for a cell.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "targets/support.hpp"

namespace flipfold::conformance {

/// A case with this many elements is large.
inline constexpr std::int64_t large_elements = 1 << 16;

struct Tally {
  /// Each case is one of these three.
  int judged = 0;      ///< Some answer would have failed it.
  int not_judged = 0;  ///< It ran, and the spec allows any answer.
  int not_run = 0;

  int passed = 0;      ///< Of those judged.
  int undeclared = 0;  ///< Of those not run.
  int declined = 0;    ///< Likewise: the target declares the call, and then said that it could not.
  int large_judged = 0;
  int large_declined = 0;

  int cases() const { return judged + not_judged + not_run; }

  Tally& operator+=(const Tally& other) {
    for (const auto count :
         {&Tally::judged, &Tally::not_judged, &Tally::not_run, &Tally::passed, &Tally::undeclared,
          &Tally::declined, &Tally::large_judged, &Tally::large_declined})
      this->*count += other.*count;
    return *this;
  }
};

/// Fewer judged cases than this are little evidence.
inline constexpr int few_judged = 5;

struct CellName {
  std::string op;
  std::string type;
  std::string form;
  std::string path;

  auto operator<=>(const CellName&) const = default;
};

inline CellName cell_of(const Case& c) {
  return {std::string(op_name(c.op)), std::string(type_name(c.element)), std::string(name(c.form)),
          std::string(name(path_of(c)))};
}

inline std::string to_string(const CellName& cell) {
  return cell.op + " " + cell.type + " " + cell.form + " " + cell.path;
}

/// Of a cell's valid calls that have elements.
struct CellCoverage {
  Tally tally = {};
  bool is_required = false;  ///< The target declares it, and the run took all of its cases.

  bool is_inconclusive() const {
    return is_required && (tally.judged < few_judged || tally.declined > tally.judged ||
                           tally.large_declined > tally.large_judged);
  }
};

}  // namespace flipfold::conformance
