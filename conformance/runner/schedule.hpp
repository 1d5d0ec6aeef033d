// A run, as parts that workers take in turn: one for each clause, and one or more for each kernel
// that the target declares. Their results add up in any order, so threads and shards give what one
// worker would.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "generators/kernel_cases.hpp"
#include "runner/result.hpp"
#include "runner/selection.hpp"

namespace flipfold::conformance {

struct Part {
  std::string name;
  /// Makes its cases, which are the same whichever other parts are run.
  std::function<std::vector<ClauseCase>()> cases;
  double seconds = 0;              ///< About how long it takes.
  const Clause* clause = nullptr;  ///< Set if it is a clause's own part.
  bool may_skip_slow_cases = false;
  bool is_users = false;    ///< It is a line of `--cases`.
  bool is_required = true;  ///< A hunt need finish only its first round.
};

class Schedule {
 public:
  /// Both must outlive it.
  Schedule(const Declaration& declared, const Selection& selection);

  /// Nothing at the end, which a hunt never reaches.
  std::optional<Part> next();

  std::size_t required_parts() const { return required_parts_; }
  /// From 0 to 1: how much of the required work has been handed out.
  double progress() const;
  /// The cells that the run must give evidence for.
  std::vector<CellName> cells() const;

 private:
  void add_round();
  void add_users_cases(const Rng& rng, std::vector<Part>& parts) const;
  void add_kernel(const std::vector<Kernel>& kernels, std::size_t index, double effort,
                  const Rng& rng, std::vector<Part>& parts) const;

  const Declaration& declared_;
  const Selection& selection_;
  std::vector<std::vector<Kernel>> kernels_;  ///< Of each operator.
  std::deque<Part> waiting_;
  int rounds_ = 0;
  std::size_t required_parts_ = 0;
  double required_seconds_ = 0;
  double seconds_given_ = 0;
};

/// Whether a device with no `f64` arithmetic may call it unsupported.
bool needs_f64(const Case& c);

}  // namespace flipfold::conformance
