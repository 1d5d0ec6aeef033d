#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "files/output_file.hpp"
#include "report/results.hpp"

namespace flipfold::conformance {
namespace {

using Json = nlohmann::ordered_json;

Json empty_file(const Origin& origin, bool complete) {
  const Machine& machine = origin.machine;
  return {{"format", 1},
          {"flipfold", origin.version},
          {"commit", origin.commit},
          {"compiler", origin.compiler},
          {"machine",
           {{"label", machine.label},
            {"cpu", machine.cpu},
            {"cores", machine.cores},
            {"memory_gib", machine.memory_gib},
            {"system", machine.system}}},
          {"complete", complete},
          {"devices", Json::object()},
          {"conformance", Json::array()},
          {"parity", Json::array()}};
}

Json json_of(const Library& library) {
  return {{"library", library.name}, {"version", library.version}};
}

Json json_of(const DeviceInfo& device) {
  return {{"id", device.id},
          {"name", device.name},
          {"driver", device.driver},
          {"compute_units", device.compute_units},
          {"emulated", device.emulated}};
}

Json json_of(const Finding& finding) {
  Json entry{{"verdict", name(finding.verdict)},
             {"op", finding.op},
             {"type", finding.type},
             {"plan", finding.plan},
             {"path", finding.path},
             {"case", finding.shrunk},
             {"found", finding.found},
             {"detail", finding.detail},
             {"log", finding.log},
             {"expected", finding.expected}};
  if (finding.recurrence != Recurrence::always)
    entry.update({{"recurrence", name(finding.recurrence)}, {"after", finding.earlier_calls}});
  return entry;
}

Json json_of(const Tally& tally) {
  Json counts{{"judged", tally.judged},
              {"not_judged", tally.not_judged},
              {"not_run", tally.not_run},
              {"passed", tally.passed}};
  for (const auto& [key, count] : rarer_counts) {
    if (tally.*count != 0) counts[key] = tally.*count;
  }
  return counts;
}

/// A row for each operator and type, with its cells.
void add_coverage(Json& rows, const TargetResult& result) {
  const auto tallies = result.by_op_and_type();
  const CellName* last = nullptr;
  for (const auto& [cell, coverage] : result.cells) {
    if (last == nullptr || last->op != cell.op || last->type != cell.type) {
      rows.push_back({{"target", result.target}, {"op", cell.op}, {"type", cell.type}});
      rows.back().update(json_of(tallies.at({cell.op, cell.type})));
    }
    last = &cell;
    Json entry{{"form", cell.form}, {"path", cell.path}, {"required", coverage.is_required}};
    entry.update(json_of(coverage.tally));
    rows.back()["cells"].push_back(std::move(entry));
  }
}

Json json_of(const Clause& clause) {
  Json entry{{"spec", detail::concat(clause.file, ":", clause.line)},
             {"statement", clause.statement},
             {"differences", Json::array()}};
  for (const auto& [difference, departs_from] : named_differences()) {
    if (departs_from == clause.id) entry["differences"].push_back(difference);
  }
  return entry;
}

Json json_of(const std::string& target, const ClauseResult& row) {
  Json entry{{"target", target},
             {"clause", row.clause->id},
             {"verdict", name(row.verdict())},
             {"cases", row.tally.cases()},
             {"unsupported", row.tally.not_run}};
  entry.update(json_of(row.tally));
  const Finding* worst = nullptr;
  for (const Finding& finding : row.findings) {
    if (finding.verdict == row.verdict() && (worst == nullptr || finding.precedes(*worst)))
      worst = &finding;
  }
  if (worst != nullptr) entry.update({{"case", worst->shrunk}, {"detail", worst->detail}});
  if (!row.findings.empty()) entry.update(json_of(*row.clause));
  for (const Finding& finding : row.findings) entry["findings"].push_back(json_of(finding));
  return entry;
}

Json json_of(const CaseTimings& timings, const Entry& entry) {
  Json row{{"case", timings.case_line},
           {"device", timings.device},
           {"target", entry.target},
           {"role", role_names[static_cast<std::size_t>(entry.role)]},
           {"bytes", timings.bytes}};
  if (entry.items_per_thread) row["items_per_thread"] = *entry.items_per_thread;
  if (entry.block_size) row["block_size"] = *entry.block_size;
  if (entry.verdict != Verdict::unsupported)
    row.update({{"correct", !entry.is_wrong()}, {"seconds", entry.timing.median}});
  if (entry.is_timed()) {
    row.update({{"min_seconds", entry.timing.least},
                {"spread", entry.timing.spread},
                {"samples", entry.timing.samples}});
    if (entry.first_call > 0) row["first_call_seconds"] = entry.first_call;
  } else {
    row.update({{"verdict", name(entry.verdict)}, {"detail", entry.detail}});
  }
  return row;
}

Json json_of(const std::string& target, const ProbeResult& result) {
  Json row{{"target", target}, {"case", result.case_line}};
  for_each_field(result, [&](const char* key, const auto& value) {
    row[key] = value ? Json(*value) : Json();
  });
  row.update({{"replays", Json::object()}, {"notes", result.notes}});
  for (const auto& [field, pair] : result.replays) {
    for (const Replay& one : pair)
      row["replays"][field].push_back(
          {{"case", one.case_line}, {"output", one.output}, {"value", one.value}});
  }
  return row;
}

void write_json(const std::filesystem::path& path, const Json& file) {
  // A driver's strings need not be UTF-8.
  write_file(path, {file.dump(1, ' ', false, Json::error_handler_t::replace), "\n"});
}

}  // namespace

void write_results(const std::filesystem::path& path, const Origin& origin,
                   const ConformanceRun& run) {
  Json file =
      empty_file(origin, std::all_of(run.targets.begin(), run.targets.end(),
                                     [](const TargetResult& one) { return one.unchecked == 0; }));
  file.update({{"seed", run.seed},
               {"thorough", run.level == Level::thorough},
               {"quick", run.level == Level::quick},
               {"filters", run.filters},
               {"shard", run.shard},
               {"replay_options", run.replay_options},
               {"coverage", Json::array()}});
  if (run.hunt_seconds > 0) file["hunt_seconds"] = run.hunt_seconds;
  for (const auto& [target, reason] : run.absent) file["absent"][target] = reason;
  for (const TargetResult& result : run.targets) {
    // No two have one name, and operator[] would search all the others for it.
    auto& devices = file["devices"].get_ref<Json::object_t&>();
    Json& device = devices.emplace_back(result.target, json_of(result.device)).second;
    device.update(json_of(result.library));
    device.update({{"invocation", result.invocation},
                   {"unchecked", result.unchecked},
                   {"notes", result.notes},
                   {"unexpected_passes", result.unexpected_passes},
                   {"undeclared", Json::object()},
                   {"inconclusive", doubts_about(result, run.scope())},
                   {"reason_for_declining", result.reason_for_declining},
                   {"cases_not_run", result.users_cases_not_run}});
    for (const auto& [key, words] : result.undeclared) device["undeclared"][key] = words;
    add_coverage(file["coverage"], result);
    for (const ClauseResult& row : result.clauses)
      file["conformance"].push_back(json_of(result.target, row));
  }
  write_json(path, file);
}

void write_results(const std::filesystem::path& path, const Origin& origin, const ParityRun& run) {
  Json file = empty_file(origin, run.complete);
  for (const auto& [target, reason] : run.absent) file["absent"][target] = reason;
  for (const Track& track : run.tracks) {
    file["devices"][track.device.id] = json_of(track.device);
    for (const CaseTimings& timings : track.cases_timed) {
      for (const Entry& entry : timings.entries) {
        Json row = json_of(timings, entry);
        if (entry.role != Role::ceiling) row.update(json_of(run.libraries.at(entry.target)));
        file[entry.verdict == Verdict::unsupported ? "unsupported" : "parity"].push_back(row);
      }
      for (const Entry& point : timings.sweep) {
        file["sweep"].push_back(json_of(timings, point));
        file["sweep"].back()["best"] = &point == timings.best_point(point.target);
      }
    }
  }
  write_json(path, file);
}

void write_results(const std::filesystem::path& path, const Origin& origin, const ProbeRun& run) {
  Json file = empty_file(origin, run.complete);
  file["probes"] = Json::array();
  for (const ProbedTarget& target : run.targets) {
    Json& device = file["devices"][target.name] = json_of(target.device);
    device.update(json_of(target.library));
    device["invocation"] = target.invocation;
    for (const ProbeResult& result : target.results)
      file["probes"].push_back(json_of(target.name, result));
  }
  write_json(path, file);
}

}  // namespace flipfold::conformance
