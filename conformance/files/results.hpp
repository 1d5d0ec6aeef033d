// The JSON result file. docs/formats.md defines it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "files/origin.hpp"
#include "parity/contest.hpp"
#include "runner/result.hpp"

namespace flipfold::conformance {

/// Each target that would have joined a run but could not, with the reason.
using Absences = std::vector<std::pair<std::string, std::string>>;

struct ConformanceRun {
  std::uint64_t seed = 0;
  Level level = Level::standard;
  std::string filters = {};  ///< Its `--filter`, `--op` and `--type`, if it had any.
  std::string shard = "1/1";
  std::string replay_options = {};
  std::vector<TargetResult> targets = {};

  /// Whether they are shards of one run, or the same shard.
  bool has_settings_of(const ConformanceRun& other) const;
};

/// The contests on one device.
struct Track {
  DeviceInfo device;
  std::vector<Contest> contests = {};
};

struct ParityRun {
  std::vector<Track> tracks = {};
  std::map<std::string, Library> libraries = {};  ///< By target.
  Absences absent = {};
  bool complete = false;  ///< Not while it is still going, or if it was cut short.
};

struct ResultFile {
  std::filesystem::path path;
  Origin origin;
  ConformanceRun conformance;
  ParityRun parity;
};

void write_results(const std::filesystem::path& path, const Origin& origin,
                   const ConformanceRun& run);
void write_results(const std::filesystem::path& path, const Origin& origin, const ParityRun& run);

/// Throws InvalidArgument, which names the file, if it is damaged or of a later format.
ResultFile read_results(const std::filesystem::path& path);

}  // namespace flipfold::conformance
