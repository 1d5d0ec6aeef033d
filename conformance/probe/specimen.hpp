// One case on one target, and the calls that a probe makes of it: in other batches and layouts, and
// on rows of data that are drawn to show any change in the order of the arithmetic.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <stdexcept>

#include "cases/rows.hpp"
#include "probe/probe_result.hpp"
#include "targets/worker_target.hpp"

namespace flipfold::conformance {

/// Why a question is left open.
struct CannotTell : std::runtime_error {
  using runtime_error::runtime_error;
};

struct OutOfTime : CannotTell {
  OutOfTime() : CannotTell("the time was up; see --time-limit") {}
};

/// Throws InvalidArgument unless it is a valid reduction that can be probed.
void check_can_probe(const Case& c);

/// Whether its result is a plain sum of real floats, or that over their number.
bool is_plain_sum(const Case& c);

/// What one call gave.
struct Results {
  Case call;
  std::vector<Bytes> outputs;

  std::int64_t row_of(std::int64_t output) const { return row_number(call.rows.value(), output); }
};

class Specimen {
 public:
  using Clock = std::chrono::steady_clock;

  Specimen(WorkerTarget& target, const Case& given);

  /// The case, with the probe's data in place of its own.
  const Case& call() const { return call_; }
  std::int64_t outputs() const { return output_count(call_); }
  std::int64_t terms() const { return element_count(reduced_shape(call_)); }
  /// How many different rows the data has.
  std::int64_t rows() const { return call_.rows.value().stop; }

  /// The case with this many outputs, of which the first has this row.
  Case in_batch(std::int64_t outputs, std::int64_t first_row = 0) const;
  bool takes(const Case& c) const;

  /// From then on, a call throws OutOfTime.
  void set_deadline(Clock::time_point deadline) { deadline_ = deadline; }
  void restart_worker() { target_.stop(); }

  /// Throws CannotTell if the target does not make the call.
  Results run(const Case& c);
  /// The same on data of the caller's. The result lasts until the next call.
  Memory run(const Case& c, const Memory& before);
  Memory make_unfilled(const Case& c) const;

  Replay replay_of(const Results& results, std::int64_t output) const;

 private:
  WorkerTarget& target_;
  Case call_;
  std::map<std::int64_t, Bytes> rows_;
  Clock::time_point deadline_ = Clock::time_point::max();
};

}  // namespace flipfold::conformance
