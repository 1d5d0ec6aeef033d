// The JSON result file. docs/formats.md defines it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "parity/parity.hpp"
#include "runner/conform.hpp"

namespace flipfold::conformance {

void write_results(const std::filesystem::path& path, const std::vector<TargetResult>& results,
                   std::uint64_t seed);
void write_results(const std::filesystem::path& path, const std::vector<Comparison>& comparisons);

}  // namespace flipfold::conformance
