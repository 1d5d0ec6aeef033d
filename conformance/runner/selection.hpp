// Which part of the suite a run takes. A part has the very cases that the whole run would.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "generators/level.hpp"
#include "oracle/clause.hpp"

namespace flipfold::conformance {

/// Every Nth item, from the Ith.
struct Shard {
  /// Takes "I/N", where I counts from 1. Throws InvalidArgument.
  explicit Shard(std::string_view text);

  bool has(std::int64_t index) const { return index % count == number - 1; }

  std::int64_t number = 0;
  std::int64_t count = 0;
};

struct Selection {
  std::vector<const Clause*> clauses;
  /// An empty list is every one.
  std::vector<std::string> ops = {};
  std::vector<std::string> types = {};
  std::uint64_t seed = 0;
  Level level = Level::standard;
  Shard shard = Shard("1/1");  ///< Of the run's parts.
  /// If there are any, they are run in place of the suite's own.
  std::vector<Case> users_cases = {};
  bool hunts = false;         ///< It goes on drawing cases until it is stopped.
  std::int64_t effort = 100;  ///< The percentage of its budget that each kernel gets.

  bool takes(const Case& c) const;
  bool takes(std::string_view clause) const;
};

bool matches_glob(const std::string& glob, std::string_view text);

/// The clauses whose id is one of `filters`, starts with one and a dot, or matches one as a glob.
/// No filters means every clause. Throws InvalidArgument for a filter that matches none.
std::vector<const Clause*> select_clauses(const std::vector<std::string>& filters);

/// The operators, or else the types, that `--op` or `--type` values name, split at their commas.
std::vector<std::string> select_ops(const std::vector<std::string>& values);
std::vector<std::string> select_types(const std::vector<std::string>& values);

}  // namespace flipfold::conformance
