// A conformance run: how it was made, and the result of each target.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "runner/evidence.hpp"

namespace flipfold::conformance {

/// Each target that would have joined a run but could not, with the reason.
using Absences = std::vector<std::pair<std::string, std::string>>;

struct ConformanceRun {
  std::uint64_t seed = 0;
  Level level = Level::standard;
  /// Its `--filter`, `--op`, `--type`, `--effort` and `--cases`, if it had any.
  std::string filters = {};
  std::string shard = "1/1";
  std::string replay_options = {};
  std::vector<TargetResult> targets = {};
  Absences absent = {};
  double hunt_seconds = 0;

  /// Whether it had every clause, operator and type, and every shard.
  bool is_whole() const { return filters.empty() && shard == "1/1"; }
  Scope scope() const {
    return level == Level::quick || shard != "1/1" ? Scope::sample : Scope::whole;
  }
  /// Whether they are shards of one run, or the same shard.
  bool has_settings_of(const ConformanceRun& other) const;
};

}  // namespace flipfold::conformance
