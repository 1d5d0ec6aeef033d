// Times flipfold against the ceiling and its peers, on one device and in one run.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "judge/judge.hpp"
#include "parity/race.hpp"
#include "parity/traffic.hpp"

namespace flipfold::conformance {

struct PeerTiming {
  std::string name;
  std::string version;
  Timing timing;       ///< Zeros if its result was wrong.
  std::string detail;  ///< What was wrong.
};

struct SweepPoint {
  std::int64_t items_per_thread;
  std::int64_t block_size;
  Timing timing = {};  ///< Only the best point's result is checked.
};

struct Comparison {
  std::string case_line;  ///< As it was given.
  std::string target;
  DeviceInfo device;
  Traffic traffic;
  Judgement judgement = {Verdict::unsupported, "flipfold was not asked to run on this device"};
  std::optional<Timing> flipfold = {};  ///< Zeros if its result was wrong.
  std::optional<Timing> ceiling = {};
  std::vector<PeerTiming> peers = {};  ///< Those that have the operation.
  std::vector<SweepPoint> sweep = {};

  /// Null if none is right.
  const PeerTiming* best_peer() const;
  /// Null if there was no sweep.
  const SweepPoint* best_point() const;
  /// Whether flipfold or the ceiling, and not just a peer, gave a wrong result.
  bool is_wrong() const;
};

/// The case lines of a file, without its comments and blank lines. `name` is for messages. Throws
/// InvalidArgument, with the line's number, for one that is not a case.
std::vector<std::string> read_case_lines(std::string_view name, std::string_view text);
std::vector<std::string> default_case_lines();

/// The targets on one device. There is at least one.
struct Field {
  WorkerTarget* flipfold = nullptr;
  std::vector<WorkerTarget*> peers;
};

/// Checks each result, and then times it. Throws InvalidArgument if the call is invalid.
Comparison compare(const Field& field, const std::string& case_line, const Memory& memory,
                   bool sweep);

/// A table for each target, with the geometric mean of the large cases, and then any sweeps.
std::string summarise(const std::vector<Comparison>& comparisons);

}  // namespace flipfold::conformance
