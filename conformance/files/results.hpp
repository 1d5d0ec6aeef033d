// The JSON result file. docs/formats.md defines it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "parity/parity.hpp"
#include "runner/result.hpp"

namespace flipfold::conformance {

struct ConformanceRun {
  std::uint64_t seed = 0;
  bool thorough = false;
  std::string filters = {};  ///< Its `--filter`, `--op` and `--type`, if it had any.
  std::string shard = "1/1";
  std::string replay_options = {};
  std::vector<TargetResult> targets = {};
};

void write_results(const std::filesystem::path& path, const ConformanceRun& run);
/// `complete` is false for a run that is still going, or that was cut short.
void write_results(const std::filesystem::path& path, const std::vector<Comparison>& comparisons,
                   bool complete);

/// The conformance in a file. Throws InvalidArgument.
ConformanceRun read_results(const std::filesystem::path& path);

}  // namespace flipfold::conformance
