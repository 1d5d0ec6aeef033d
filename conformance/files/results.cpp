#include "files/results.hpp"

#include <nlohmann/json.hpp>

#include "files/output_file.hpp"

namespace flipfold::conformance {
namespace {

using Json = nlohmann::ordered_json;

Json empty_file(bool complete) {
  return {{"format", 1},
          {"flipfold", FLIPFOLD_VERSION},
          {"complete", complete},
          {"devices", Json::object()},
          {"conformance", Json::array()},
          {"parity", Json::array()}};
}

void add_device(Json& file, const std::string& key, const DeviceInfo& device) {
  file["devices"][key] = {{"id", device.id},
                          {"name", device.name},
                          {"driver", device.driver},
                          {"compute_units", device.compute_units},
                          {"emulated", device.emulated}};
}

void write_json(const std::filesystem::path& path, const Json& file) {
  // A driver's strings need not be UTF-8.
  write_file(path, {file.dump(1, ' ', false, Json::error_handler_t::replace), "\n"});
}

}  // namespace

void write_results(const std::filesystem::path& path, const std::vector<TargetResult>& results,
                   std::uint64_t seed, bool complete) {
  Json file = empty_file(complete);
  file["seed"] = seed;
  for (const TargetResult& result : results) {
    add_device(file, result.target, result.device);
    for (const ClauseResult& row : result.clauses) {
      Json entry{{"target", result.target},
                 {"clause", row.clause->id},
                 {"verdict", name(row.verdict)},
                 {"passed", row.passed},
                 {"unsupported", row.unsupported}};
      if (!row.case_line.empty()) entry["case"] = row.case_line;
      if (!row.detail.empty()) entry["detail"] = row.detail;
      file["conformance"].push_back(entry);
    }
  }
  write_json(path, file);
}

void write_results(const std::filesystem::path& path, const std::vector<Comparison>& comparisons,
                   bool complete) {
  Json file = empty_file(complete);
  for (const Comparison& comparison : comparisons) {
    add_device(file, comparison.device.id, comparison.device);
    if (comparison.judgement.verdict == Verdict::unsupported) continue;
    const auto add = [&](const std::string& target, const char* role, const Timing& timing) {
      file["parity"].push_back({{"case", comparison.case_line},
                                {"device", comparison.device.id},
                                {"target", target},
                                {"role", role},
                                {"seconds", timing.median},
                                {"correct", timing.correct},
                                {"min_seconds", timing.least},
                                {"bytes", comparison.traffic.total()}});
    };
    add(comparison.target, "flipfold", comparison.flipfold);
    add("ceiling", "ceiling", comparison.ceiling);
    for (const PeerTiming& peer : comparison.peers) {
      add(peer.name, "peer", peer.timing);
      file["parity"].back()["version"] = peer.version;
    }
    for (const SweepPoint& point : comparison.sweep) {
      const bool best = &point == comparison.best_point();
      file["sweep"].push_back({{"case", comparison.case_line},
                               {"device", comparison.device.id},
                               {"target", comparison.target},
                               {"items_per_thread", point.items_per_thread},
                               {"block_size", point.block_size},
                               {"seconds", point.timing.median},
                               {"min_seconds", point.timing.least},
                               {"best", best}});
      if (best) file["sweep"].back()["correct"] = point.timing.correct;
    }
  }
  write_json(path, file);
}

}  // namespace flipfold::conformance
