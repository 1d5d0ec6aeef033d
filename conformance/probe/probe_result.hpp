// What `flipfold probe` finds. docs/probe.md says what each field means.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runner/result.hpp"

namespace flipfold::conformance {

/// One output of one call, and what it was.
struct Replay {
  std::string case_line;
  std::int64_t output = 0;
  std::string value;
};

/// Two outputs that have the same terms and other bits.
using Difference = std::array<Replay, 2>;

/// A field is empty if it could not be told, and a note then says why.
struct ProbeResult {
  std::string case_line;  ///< As it was given.
  std::optional<bool> repeatable = {};
  std::optional<bool> batch_invariant = {};
  std::optional<std::int64_t> first_batch = {};
  std::optional<bool> layout_invariant = {};
  std::optional<std::int64_t> accumulator_bits = {};
  std::optional<std::int64_t> longest_chain = {};
  std::map<std::string, Difference> replays = {};  ///< For each field that is false.
  std::vector<std::string> notes = {};
};

/// Calls `visit(name, field)` for each.
void for_each_field(auto& result, const auto& visit) {
  visit("repeatable", result.repeatable);
  visit("batch_invariant", result.batch_invariant);
  visit("first_batch", result.first_batch);
  visit("layout_invariant", result.layout_invariant);
  visit("accumulator_bits", result.accumulator_bits);
  visit("longest_chain", result.longest_chain);
}

struct ProbedTarget {
  std::string name;
  std::string invocation;
  DeviceInfo device;
  Library library;
  std::vector<ProbeResult> results = {};
};

/// The columns of a table after the case's, and a result's cell in each: "yes", "no", a number, or
/// "?" for what could not be told.
inline constexpr std::array probe_columns{"Repeats", "Same in any batch", "Same in any layout",
                                          "Accumulator bits", "Longest chain"};
std::array<std::string, probe_columns.size()> probe_cells(const ProbeResult& result);

/// The two commands, each with what it prints as a comment.
std::string replay_lines(const Difference& difference, const std::string& invocation);

/// A target's table, its replay lines and its notes, for a terminal.
std::string summarise(const ProbedTarget& target);

}  // namespace flipfold::conformance
