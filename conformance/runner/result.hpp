// What a run found. Results add up in any order, so threads and shards give what one run would.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "clauses/clause.hpp"
#include "judge/judge.hpp"

namespace flipfold::conformance {

/// How many cases a run takes.
enum class Level : std::uint8_t { quick, standard, thorough };

/// What is behind a target. Its name is "flipfold" for a device.
struct Library {
  std::string name = {};
  std::string version = {};
};

/// One kind of case that a clause does not pass.
struct Finding {
  Verdict verdict = Verdict::fail;
  /// Of the case as it was found.
  std::string op;
  std::string type;
  std::string plan;
  std::string found;
  /// Of the case as it was shrunk.
  std::string shrunk;
  std::int64_t elements = 0;
  std::string detail;
  std::string log;
  bool expected = false;  ///< An expectations file has it.

  auto kind() const { return std::tie(verdict, op, type, plan); }
  /// Whether it is the better one to show: unexpected, worse, and then smaller.
  bool precedes(const Finding& other) const;
};

struct ClauseResult {
  const Clause* clause = nullptr;
  /// Its own cases. One that did not pass may be another clause's finding.
  int cases = 0;
  int passed = 0;
  int unsupported = 0;
  std::vector<Finding> findings = {};  ///< The smallest of each kind, in the order of the kinds.

  Verdict verdict() const;
  /// Null if there are no findings.
  const Finding* foremost() const;
  void add(const Finding& finding);
};

struct TargetResult {
  std::string target;
  DeviceInfo device;
  Library library = {};
  std::string invocation = {};             ///< The target without its label, for a replay line.
  std::vector<ClauseResult> clauses = {};  ///< In the spec's order.
  std::size_t unchecked = 0;               ///< The selected clauses that the run did not finish.
  std::vector<std::string> notes = {};     ///< Such as why some cases were not run.
  std::vector<std::string> unexpected_passes = {};

  ClauseResult& row(const Clause& clause);
  void add(const TargetResult& other);

  /// Whether no clause that was checked failed.
  bool conforms() const;
  bool has_unexpected_failure() const;
  /// Whether any case got a verdict but `unsupported`.
  bool checked_anything() const;
};

}  // namespace flipfold::conformance
