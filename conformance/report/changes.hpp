// What is different since a baseline.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/phrases.hpp"

namespace flipfold::conformance::report {

/// A time must move by this share, as well as by more than its noise: it is from another run.
inline constexpr double least_change = 0.1;

struct Change {
  enum class Kind : std::uint8_t {
    broke,  ///< It fails, or has stopped being supported.
    slower,
    drifted,  ///< Slower, but no more so than the ceiling, and so the machine's doing.
    fixed,
    faster,
    other,  ///< Such as a clause that is newly supported.
  };

  Kind kind;
  std::string target;
  Span what;  ///< The clause, or the case line.
  bool is_case;
  Cell before;
  Cell after;
};

struct Changes {
  std::vector<Change> list;  ///< In the order of the kinds.
  int compared = 0;
  int missing = 0;  ///< The baseline's results that were not run this time.

  int count(Change::Kind kind) const;
};

/// Of every target, or only of the subject. A target is compared with the one of its name, on the
/// same machine if the baseline has that. Times are compared only on the same machine.
Changes find_changes(const Collection& baseline, const Collection& results, const Options& options);

}  // namespace flipfold::conformance::report
