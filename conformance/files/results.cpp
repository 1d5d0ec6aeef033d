#include "files/results.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "files/output_file.hpp"
#include "files/text_file.hpp"
#include "judge/diagnosis.hpp"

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

Json json_of(const DeviceInfo& device) {
  return {{"id", device.id},
          {"name", device.name},
          {"driver", device.driver},
          {"compute_units", device.compute_units},
          {"emulated", device.emulated}};
}

Json json_of(const Finding& finding) {
  return {{"verdict", name(finding.verdict)},
          {"op", finding.op},
          {"type", finding.type},
          {"plan", finding.plan},
          {"case", finding.shrunk},
          {"found", finding.found},
          {"detail", finding.detail},
          {"log", finding.log},
          {"expected", finding.expected}};
}

Json json_of(const std::string& target, const ClauseResult& row) {
  Json entry{{"target", target},   {"clause", row.clause->id}, {"verdict", name(row.verdict())},
             {"cases", row.cases}, {"passed", row.passed},     {"unsupported", row.unsupported}};
  const Finding* worst = nullptr;
  for (const Finding& finding : row.findings) {
    if (finding.verdict == row.verdict() && (worst == nullptr || finding.precedes(*worst)))
      worst = &finding;
  }
  if (worst != nullptr) entry.update({{"case", worst->shrunk}, {"detail", worst->detail}});
  for (const Finding& finding : row.findings) entry["findings"].push_back(json_of(finding));
  return entry;
}

/// A row of a file that has no `findings` is one.
Finding read_finding(const Json& entry) {
  const std::string line = entry.at("case");
  const std::string found = entry.value("found", line);
  const Case c = parse_case(found);
  const auto verdict = static_cast<Verdict>(
      parse_name("verdict", entry.at("verdict").get<std::string>(), verdict_names));
  return {verdict,
          std::string(op_name(c.op)),
          std::string(type_name(c.element)),
          entry.value("plan", plan_kind(c)),
          found,
          line,
          element_count(parse_case(line).shape),
          entry.value("detail", ""),
          entry.value("log", "")};
}

void read_row(TargetResult& result, const Json& entry) {
  const std::string id = entry.at("clause");
  const Clause* const clause = find_clause(id);
  if (clause == nullptr) detail::refuse("this flipfold has no clause ", quote(id));
  ClauseResult& row = result.row(*clause);
  row.passed = entry.value("passed", entry.at("verdict") == "pass" ? 1 : 0);
  row.unsupported = entry.value("unsupported", 0);
  row.cases = entry.value("cases", row.passed + row.unsupported);
  const bool is_finding = entry.contains("case") && entry.at("verdict") != "unsupported";
  for (const Json& finding :
       entry.value("findings", is_finding ? Json::array({entry}) : Json::array()))
    row.add(read_finding(finding));
}

ConformanceRun read_run(const Json& file) {
  if (file.at("format") != 1)
    detail::refuse("its format is ", file.at("format").dump(), ", and this flipfold reads 1");
  ConformanceRun run{file.value("seed", std::uint64_t{0}), file.value("thorough", false),
                     file.value("filters", ""), file.value("shard", "1/1"),
                     file.value("replay_options", "")};
  if (file.at("devices").empty() || (!file.contains("seed") && file.at("conformance").empty()))
    detail::refuse("it has no conformance results");
  for (const auto& [target, device] : file.at("devices").items()) {
    TargetResult& result =
        run.targets.emplace_back(TargetResult{target,
                                              {.id = device.at("id"),
                                               .name = device.at("name"),
                                               .driver = device.at("driver"),
                                               .compute_units = device.at("compute_units"),
                                               .emulated = device.value("emulated", false)}});
    result.unchecked =
        device.value("unchecked", std::size_t{file.value("complete", true) ? 0U : 1U});
    result.notes = device.value("notes", std::vector<std::string>{});
    for (const Json& entry : file.at("conformance")) {
      if (entry.at("target") == target) read_row(result, entry);
    }
  }
  return run;
}

void write_json(const std::filesystem::path& path, const Json& file) {
  // A driver's strings need not be UTF-8.
  write_file(path, {file.dump(1, ' ', false, Json::error_handler_t::replace), "\n"});
}

}  // namespace

void write_results(const std::filesystem::path& path, const ConformanceRun& run) {
  Json file = empty_file(std::all_of(run.targets.begin(), run.targets.end(),
                                     [](const TargetResult& one) { return one.unchecked == 0; }));
  file.update({{"seed", run.seed},
               {"thorough", run.thorough},
               {"filters", run.filters},
               {"shard", run.shard},
               {"replay_options", run.replay_options}});
  for (const TargetResult& result : run.targets) {
    Json& device = file["devices"][result.target] = json_of(result.device);
    device.update({{"unchecked", result.unchecked},
                   {"notes", result.notes},
                   {"unexpected_passes", result.unexpected_passes}});
    for (const ClauseResult& row : result.clauses)
      file["conformance"].push_back(json_of(result.target, row));
  }
  write_json(path, file);
}

void write_results(const std::filesystem::path& path, const std::vector<Comparison>& comparisons,
                   bool complete) {
  Json file = empty_file(complete);
  for (const Comparison& comparison : comparisons) {
    file["devices"][comparison.device.id] = json_of(comparison.device);
    const auto add = [&](const char* list, const std::string& target, const Timing& timing,
                         const Json& more) {
      Json row{{"case", comparison.case_line},
               {"device", comparison.device.id},
               {"target", target},
               {"seconds", timing.median},
               {"min_seconds", timing.least}};
      row.update(more);
      file[list].push_back(row);
    };
    const auto add_competitor = [&](const std::string& target, const char* role,
                                    const Timing& timing) {
      add("parity", target, timing,
          {{"role", role}, {"correct", timing.correct}, {"bytes", comparison.traffic.total()}});
    };
    if (comparison.flipfold) add_competitor(comparison.target, "flipfold", *comparison.flipfold);
    if (comparison.ceiling) add_competitor("ceiling", "ceiling", *comparison.ceiling);
    for (const PeerTiming& peer : comparison.peers) {
      add_competitor(peer.name, "peer", peer.timing);
      file["parity"].back()["version"] = peer.version;
    }
    for (const SweepPoint& point : comparison.sweep) {
      const bool best = &point == comparison.best_point();
      add("sweep", comparison.target, point.timing,
          {{"items_per_thread", point.items_per_thread},
           {"block_size", point.block_size},
           {"best", best}});
      if (best) file["sweep"].back()["correct"] = point.timing.correct;
    }
  }
  write_json(path, file);
}

ConformanceRun read_results(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  try {
    return read_run(Json::parse(text));
  } catch (const std::exception& error) {
    detail::refuse(quote(path.string()), " is not a result file that can be read: ", error.what());
  }
}

}  // namespace flipfold::conformance
