// Only the fields that docs/formats.md marks as required need be there.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "files/text_file.hpp"
#include "judge/diagnosis.hpp"
#include "report/results.hpp"
#include "runner/selection.hpp"

namespace flipfold::conformance {
namespace {

using Json = nlohmann::json;  // ordered_json searches its keys one by one.
using detail::refuse;

/// A list or an object that may be left out.
const Json& part(const Json& object, const std::string& key, Json::value_t type) {
  static const Json no_list = Json::array();
  static const Json no_object = Json::object();
  const bool is_list = type == Json::value_t::array;
  if (!object.contains(key)) return is_list ? no_list : no_object;
  if (object.at(key).type() != type)
    refuse(quote(key), " is not ", is_list ? "a list" : "an object");
  return object.at(key);
}
const Json& list(const Json& object, const std::string& key) {
  return part(object, key, Json::value_t::array);
}
const Json& table(const Json& object, const std::string& key) {
  return part(object, key, Json::value_t::object);
}

/// Calls `read` on each row of a list, and says which row an error is in.
void read_rows(const Json& file, const char* key, const auto& read) {
  for (std::size_t number = 1; const Json& row : list(file, key)) {
    try {
      read(row);
    } catch (const std::exception& error) {
      refuse("row ", number, " of ", key, ": ", error.what());
    }
    ++number;
  }
}

/// A count or a time. The limit keeps every sum and ratio of them finite.
template <class T>
T amount(const Json& row, const char* key, T otherwise = 0) {
  const double value = row.value(key, static_cast<double>(otherwise));
  if (value < 0 || value > (std::is_same_v<T, int> ? 1e8 : 1e18) || (value > 0 && value < 1e-18))
    refuse(key, " is ", value, ", which is out of range");
  return static_cast<T>(value);
}

Verdict verdict_of(const Json& row) {
  return static_cast<Verdict>(
      parse_name("verdict", row.at("verdict").get<std::string>(), verdict_names));
}

DeviceInfo read_device(const Json& device, const std::string& key) {
  return {.id = device.value("id", key),
          .name = device.value("name", ""),
          .driver = device.value("driver", ""),
          .compute_units = amount<int>(device, "compute_units"),
          .emulated = device.value("emulated", false)};
}

Library read_library(const Json& object) {
  return {object.value("library", ""), object.value("version", "")};
}

Finding read_finding(const Json& entry) {
  const std::string line = entry.at("case");
  const std::string found = entry.value("found", line);
  const Case c = parse_case(found);
  Finding finding{
      .verdict = verdict_of(entry),
      .op = std::string(op_name(c.op)),
      .type = std::string(type_name(c.element)),
      .plan = entry.contains("plan") ? entry.at("plan").get<std::string>() : plan_kind(c),
      .path = path_kind(c),
      .found = found,
      .shrunk = line,
      .detail = entry.value("detail", ""),
      .log = entry.value("log", ""),
      .expected = entry.value("expected", false),
      .recurrence = static_cast<Recurrence>(
          parse_name("recurrence", entry.value("recurrence", "always"), recurrence_names)),
      .earlier_calls = entry.value("after", std::vector<std::string>{})};
  finding.describe_shrunk(parse_case(line));
  return finding;
}

/// A row that has no `judged` has `cases` and `unsupported`, or only `passed`.
Tally read_tally(const Json& row) {
  Tally tally{.not_judged = amount<int>(row, "not_judged"),
              .not_run = amount<int>(row, "not_run", amount<int>(row, "unsupported")),
              .passed = amount<int>(row, "passed")};
  tally.judged =
      amount<int>(row, "judged", std::max(amount<int>(row, "cases") - tally.not_run, tally.passed));
  for (const auto& [key, count] : rarer_counts) tally.*count = amount<int>(row, key);
  return tally;
}

void read_coverage(TargetResult& result, const Json& row) {
  for (const Json& cell : list(row, "cells")) {
    result.cells[{row.at("op"), row.at("type"), cell.at("form"), cell.at("path")}] = {
        read_tally(cell), cell.value("required", false)};
  }
}

Undeclared read_undeclared(const Json& device) {
  Undeclared undeclared;
  for (const auto& [key, words] : table(device, "undeclared").items())
    undeclared.emplace_back(key, words);
  std::ranges::sort(undeclared, {}, [](const auto& entry) {
    return std::ranges::find(undeclared_keys, entry.first);
  });
  return undeclared;
}

Absences read_absences(const Json& file) {
  Absences absent;
  for (const auto& [target, reason] : table(file, "absent").items())
    absent.emplace_back(target, reason);
  return absent;
}

/// The row's own verdict stands, whatever its counts and findings say.
void read_clause(TargetResult& result, const Json& entry) {
  const std::string id = entry.at("clause");
  const Clause* const clause = find_clause(id);
  if (clause == nullptr) refuse("this flipfold has no clause ", quote(id));
  const Verdict verdict = verdict_of(entry);
  ClauseResult& row = result.row(*clause);
  row.tally = read_tally(entry);
  if (verdict <= Verdict::unsupported) {
    if (row.verdict() == verdict) return;
    const int passed = verdict == Verdict::pass ? std::max(row.tally.passed, 1) : 0;
    row.tally = {passed, verdict == Verdict::inconclusive ? 1 : 0, row.tally.not_run, passed};
    return;
  }
  for (const Json& finding : list(entry, "findings")) {
    if (verdict_of(finding) > Verdict::unsupported && verdict_of(finding) <= verdict)
      row.add(read_finding(finding));
  }
  if (row.verdict() != verdict) row.add(read_finding(entry));
}

ConformanceRun read_conformance(const Json& file) {
  ConformanceRun run{file.value("seed", std::uint64_t{0}),
                     file.value("thorough", false) ? Level::thorough
                     : file.value("quick", false)  ? Level::quick
                                                   : Level::standard,
                     file.value("filters", ""), file.value("shard", "1/1"),
                     file.value("replay_options", "")};
  run.absent = read_absences(file);
  run.hunt_seconds = amount<double>(file, "hunt_seconds");
  (void)Shard(run.shard);
  const Json& devices = table(file, "devices");
  std::map<std::string, std::size_t> places;
  const auto result_of = [&](const std::string& target) -> TargetResult& {
    const auto [place, is_new] = places.emplace(target, run.targets.size());
    if (!is_new) return run.targets[place->second];
    const Json& device = table(devices, target);
    return run.targets.emplace_back(TargetResult{
        .target = target,
        .device = read_device(device, target),
        .library = read_library(device),
        .invocation = device.value("invocation", target),
        .undeclared = read_undeclared(device),
        .unchecked = static_cast<std::size_t>(
            amount<int>(device, "unchecked", file.value("complete", true) ? 0 : 1)),
        .notes = device.value("notes", std::vector<std::string>{}),
        .reason_for_declining = device.value("reason_for_declining", ""),
        .users_cases_not_run = device.value("cases_not_run", std::set<std::string>{})});
  };
  read_rows(file, "conformance",
            [&](const Json& row) { read_clause(result_of(row.at("target")), row); });
  read_rows(file, "coverage",
            [&](const Json& row) { read_coverage(result_of(row.at("target")), row); });
  // A run that was cut short can have a target with no rows.
  for (const auto& [target, device] : devices.items()) {
    if (device.contains("unchecked")) result_of(target);
  }
  return run;
}

Entry read_entry(const Json& row, Role role, bool is_supported) {
  Entry entry{row.at("target"), role, Verdict::unsupported, row.value("detail", "")};
  if (row.contains("items_per_thread"))
    entry.items_per_thread = amount<std::int64_t>(row, "items_per_thread");
  if (row.contains("block_size")) entry.block_size = amount<std::int64_t>(row, "block_size");
  if (!is_supported) return entry;
  if (!row.at("correct").get<bool>()) {
    entry.verdict =
        std::max(row.contains("verdict") ? verdict_of(row) : Verdict::fail, Verdict::fail);
    return entry;
  }
  entry.verdict = Verdict::pass;
  entry.timing = {amount<double>(row, "seconds"), amount<double>(row, "min_seconds"),
                  amount<double>(row, "spread"), amount<int>(row, "samples")};
  entry.first_call = amount<double>(row, "first_call_seconds");
  if (!entry.is_timed()) refuse("it is correct, but has no seconds");
  return entry;
}

ParityRun read_parity(const Json& file) {
  ParityRun run{.complete = file.value("complete", true)};
  std::map<std::string, std::size_t> tracks;
  std::map<std::pair<std::string, std::string>, std::size_t> cases_timed;
  const auto timings_of = [&](const Json& row) -> CaseTimings& {
    const std::string id = row.at("device");
    const std::string line = row.at("case");
    if (tracks.emplace(id, run.tracks.size()).second) {
      run.tracks.push_back({read_device(table(table(file, "devices"), id), id)});
      run.tracks.back().device.id = id;
    }
    Track& track = run.tracks[tracks[id]];
    const auto [place, is_new] = cases_timed.emplace(std::pair(id, line), track.cases_timed.size());
    if (is_new) track.cases_timed.push_back({line, id});
    CaseTimings& timings = track.cases_timed[place->second];
    timings.bytes = amount<std::int64_t>(row, "bytes", timings.bytes);
    return timings;
  };
  const auto role_of = [](const Json& row) {
    return static_cast<Role>(parse_name("role", row.at("role").get<std::string>(), role_names));
  };
  for (const bool is_supported : {true, false}) {
    read_rows(file, is_supported ? "parity" : "unsupported", [&](const Json& row) {
      CaseTimings& timings = timings_of(row);
      const Entry entry = read_entry(row, role_of(row), is_supported);
      if (entry.role != Role::ceiling) run.libraries.emplace(entry.target, read_library(row));
      timings.entries.push_back(entry);
    });
  }
  read_rows(file, "sweep", [&](const Json& row) {
    timings_of(row).sweep.push_back(read_entry(row, role_of(row), row.contains("correct")));
  });
  run.absent = read_absences(file);
  return run;
}

ProbeResult read_probe(const Json& row) {
  ProbeResult result{.case_line = row.at("case"),
                     .notes = row.value("notes", std::vector<std::string>{})};
  for_each_field(result, [&]<class T>(const char* key, std::optional<T>& value) {
    if (row.contains(key) && !row.at(key).is_null()) value = row.at(key).get<T>();
  });
  for (const auto& [field, pair] : table(row, "replays").items()) {
    for (std::size_t i = 0; i < 2; ++i) {
      const Json& one = pair.at(i);
      result.replays[field][i] = {one.at("case"), amount<std::int64_t>(one, "output"),
                                  one.value("value", "")};
    }
  }
  return result;
}

ProbeRun read_probes(const Json& file) {
  ProbeRun run{.complete = file.value("complete", true)};
  std::map<std::string, std::size_t> places;
  read_rows(file, "probes", [&](const Json& row) {
    const std::string target = row.at("target");
    if (places.emplace(target, run.targets.size()).second) {
      const Json& device = table(table(file, "devices"), target);
      run.targets.push_back({target, device.value("invocation", target),
                             read_device(device, target), read_library(device)});
    }
    run.targets[places[target]].results.push_back(read_probe(row));
  });
  return run;
}

Origin read_origin(const Json& file) {
  const Json& machine = table(file, "machine");
  return {
      file.value("flipfold", ""),
      file.value("commit", ""),
      file.value("compiler", ""),
      {machine.value("label", ""), machine.value("cpu", ""), amount<std::int64_t>(machine, "cores"),
       amount<std::int64_t>(machine, "memory_gib"), machine.value("system", "")}};
}

/// Copying a value recurses, so a file of nothing but brackets could overflow the stack. The
/// library's own hook for this takes quadratic time.
void check_depth(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    depth += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
    if (depth > 32) refuse("it nests too deeply");
  }
}

/// Without the library's "[json.exception.type_error.302] ", and on one line.
std::string plainly(std::string message) {
  if (const std::size_t tag = message.find("[json.exception"); tag != std::string::npos)
    message.erase(tag, message.find("] ", tag) + 2 - tag);
  return fmt::format("{:.300}", fmt::format("{}", fmt::join(split(message, "\r\n"), " ")));
}

}  // namespace

bool ConformanceRun::has_settings_of(const ConformanceRun& other) const {
  return seed == other.seed && level == other.level && filters == other.filters &&
         replay_options == other.replay_options && Shard(shard).count == Shard(other.shard).count;
}

ResultFile read_results(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  try {
    check_depth(text);
    const Json file = Json::parse(text);
    if (!file.contains("format") || !file.at("format").is_number_integer())
      refuse("it does not say what format it has");
    if (file.at("format") != 1) {
      refuse("its format is ", file.at("format").dump(),
             ", and flipfold " FLIPFOLD_VERSION " reads format 1",
             file.at("format") > 1 ? "; use a later flipfold" : "");
    }
    if (!file.contains("conformance") && !file.contains("parity") && !file.contains("probes"))
      refuse("it has neither conformance nor parity, and no probes");
    return {path, read_origin(file), read_conformance(file), read_parity(file), read_probes(file)};
  } catch (const std::exception& error) {
    refuse("'", path.string(), "' is not a result file that can be read: ", plainly(error.what()));
  }
}

}  // namespace flipfold::conformance
