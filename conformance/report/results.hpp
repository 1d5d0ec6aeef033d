// The JSON result file. docs/formats.md defines it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "parity/case_timings.hpp"
#include "probe/probe_result.hpp"
#include "report/origin.hpp"
#include "runner/run.hpp"

namespace flipfold::conformance {

/// The cases timed on one device.
struct Track {
  DeviceInfo device;
  std::vector<CaseTimings> cases_timed = {};
};

struct ParityRun {
  std::vector<Track> tracks = {};
  std::map<std::string, Library> libraries = {};  ///< By target.
  Absences absent = {};
  bool complete = false;  ///< Not while it is still going, or if it was cut short.
};

struct ProbeRun {
  std::vector<ProbedTarget> targets = {};
  bool complete = false;
};

/// The counts that a row leaves out if they are 0.
inline constexpr std::array<std::pair<const char*, int Tally::*>, 4> rarer_counts{
    {{"undeclared", &Tally::undeclared},
     {"declined", &Tally::declined},
     {"large_judged", &Tally::large_judged},
     {"large_declined", &Tally::large_declined}}};

struct ResultFile {
  std::filesystem::path path;
  Origin origin;
  ConformanceRun conformance;
  ParityRun parity;
  ProbeRun probes;
};

void write_results(const std::filesystem::path& path, const Origin& origin,
                   const ConformanceRun& run);
void write_results(const std::filesystem::path& path, const Origin& origin, const ParityRun& run);
void write_results(const std::filesystem::path& path, const Origin& origin, const ProbeRun& run);

/// Throws InvalidArgument, which names the file, if it is damaged or of a later format.
ResultFile read_results(const std::filesystem::path& path);

}  // namespace flipfold::conformance
