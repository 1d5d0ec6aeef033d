// The JSON result file. docs/formats.md defines it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "parity/parity.hpp"
#include "runner/conform.hpp"

namespace flipfold::conformance {

/// `complete` is false for a run that is still going, or that its time limit ended.
void write_results(const std::filesystem::path& path, const std::vector<TargetResult>& results,
                   std::uint64_t seed, bool complete);
void write_results(const std::filesystem::path& path, const std::vector<Comparison>& comparisons,
                   bool complete);

}  // namespace flipfold::conformance
