// What a run found. Results add up in any order, so threads and shards give what one run would.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "generators/kernels.hpp"
#include "generators/level.hpp"
#include "judge/judge.hpp"
#include "oracle/clause.hpp"
#include "runner/tally.hpp"

namespace flipfold::conformance {

/// What is behind a target. Its name is "flipfold" for a device.
struct Library {
  std::string name = {};
  std::string version = {};
};

/// Whether a failure comes back in a fresh worker.
enum class Recurrence : std::uint8_t {
  always,
  stateful,  ///< Only after some earlier calls.
  flaky,     ///< Not even after those.
};

inline constexpr std::array<std::string_view, 3> recurrence_names{"always", "stateful", "flaky"};

constexpr std::string_view name(Recurrence recurrence) {
  return recurrence_names[static_cast<std::size_t>(recurrence)];
}

/// One kind of case that a clause does not pass.
struct Finding {
  Verdict verdict = Verdict::fail;
  /// Of the case as it was found.
  std::string op;
  std::string type;
  std::string plan;
  std::string path;
  std::string found;
  /// Of the case as it was shrunk.
  std::string shrunk = {};
  std::int64_t elements = 0;
  std::string outline = {};  ///< Its operator, type, path and rough size.
  std::string detail = {};
  std::string log = {};
  bool expected = false;  ///< An expectations file has it.
  Recurrence recurrence = Recurrence::always;
  std::vector<std::string> earlier_calls = {};  ///< Those that bring back a stateful one.

  /// Sets `elements` and `outline`.
  void describe_shrunk(const Case& c);

  auto kind() const { return std::tie(verdict, op, type, plan, path, recurrence, outline); }
  /// Findings that agree in this are taken for one fault.
  auto fault() const { return std::tie(verdict, recurrence, outline, expected); }
  /// Whether it is the better one to show: unexpected, worse, and then smaller.
  bool precedes(const Finding& other) const;
};

struct ClauseResult {
  const Clause* clause = nullptr;
  /// Its own cases. One that did not pass may be another clause's finding.
  Tally tally = {};
  std::vector<Finding> findings = {};  ///< The smallest of each kind, in the order of the kinds.

  Verdict verdict() const;
  /// Null if there are no findings.
  const Finding* foremost() const;
  /// The best finding of each fault, from the foremost. Each operator has one before any has two.
  std::vector<const Finding*> faults() const;
  void add(const Finding& finding);
};

struct TargetResult {
  std::string target;
  DeviceInfo device;
  Library library = {};
  std::string invocation = {};             ///< The target without its label, for a replay line.
  std::vector<ClauseResult> clauses = {};  ///< In the spec's order.
  std::map<CellName, CellCoverage> cells = {};
  Undeclared undeclared = {};
  std::size_t unchecked = 0;              ///< The parts of the run that it did not finish.
  std::vector<std::string> notes = {};    ///< Such as why some cases were not run.
  std::string reason_for_declining = {};  ///< One of those that the target gave.
  std::set<std::string> users_cases_not_run = {};
  std::vector<std::string> unexpected_passes = {};

  ClauseResult& row(const Clause& clause);
  void add(const TargetResult& other);
  void note_declined(const std::string& reason);

  Tally total() const;
  /// The cells' tallies, added up for each operator and type.
  std::map<std::pair<std::string, std::string>, Tally> by_op_and_type() const;

  /// The clauses that have one verdict. `fail` stands for every failure.
  int count(Verdict verdict) const;
  /// The operators, or else the types, that have cells, in the spec's order.
  std::vector<std::string> names_in_cells(std::string CellName::* member) const;

  /// Whether no clause that was checked failed.
  bool conforms() const;
  bool has_unexpected_failure() const;
  /// Whether any case got a verdict but `unsupported`.
  bool checked_anything() const;
};

}  // namespace flipfold::conformance
