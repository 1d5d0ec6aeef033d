#include "report/collection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "runner/selection.hpp"

namespace flipfold::conformance::report {
namespace {

bool is_same_build(const Origin& a, const Origin& b) {
  return a.machine == b.machine && a.version == b.version && a.commit == b.commit;
}

bool is_same_device(const DeviceInfo& a, const DeviceInfo& b) {
  return a.id == b.id && a.name == b.name && a.driver == b.driver && a.emulated == b.emulated;
}

/// Nothing if there is one machine. Otherwise its label, its CPU if no other has that, or its file.
std::string machine_name(const ResultFile& file, const std::vector<ResultFile>& files) {
  const Machine& machine = file.origin.machine;
  bool is_alone = true;
  bool has_own_cpu = !machine.cpu.empty();
  const ResultFile* first = nullptr;
  for (const ResultFile& other : files) {
    if (other.origin.machine == machine) {
      if (first == nullptr) first = &other;
      continue;
    }
    is_alone = false;
    has_own_cpu = has_own_cpu && other.origin.machine.cpu != machine.cpu;
  }
  if (is_alone) return "";
  return !machine.label.empty() ? machine.label : has_own_cpu ? machine.cpu : first->path.string();
}

std::string with_file(const std::string& machine, const ResultFile& file) {
  return machine + (machine.empty() ? "" : ", ") + file.path.string();
}

/// The places in `columns` of each target's name.
using ColumnPlaces = std::map<std::string, std::vector<std::size_t>>;

void add_columns(std::vector<Column>& columns, ColumnPlaces& places, const ResultFile& file,
                 const std::string& machine) {
  ConformanceRun run = file.conformance;
  run.targets.clear();
  for (const TargetResult& result : file.conformance.targets) {
    Column* home = nullptr;
    bool name_is_taken = false;
    for (const std::size_t place : places[result.target]) {
      Column& column = columns[place];
      if (column.origin.machine != file.origin.machine) continue;
      name_is_taken = true;
      if (is_same_build(column.origin, file.origin) && column.run.has_settings_of(run) &&
          is_same_device(column.result.device, result.device) && !column.shards.contains(run.shard))
        home = &column;
    }
    if (home == nullptr) {
      places[result.target].push_back(columns.size());
      columns.push_back({file.origin,
                         run,
                         result,
                         {run.shard},
                         name_is_taken ? with_file(machine, file) : machine});
      continue;
    }
    home->result.add(result);
    home->shards.insert(run.shard);
  }
}

/// Only times from one run compare, so a case that an arena already has calls for another arena.
bool can_join(const Arena& arena, const ResultFile& file, const Track& track) {
  const auto is_taken = [&](const CaseTimings& one) {
    return arena.find(one.case_line) != nullptr;
  };
  const auto has_changed = [&](const auto& library) {
    const auto known = arena.libraries.find(library.first);
    return known != arena.libraries.end() && known->second.version != library.second.version;
  };
  return is_same_build(arena.origin, file.origin) && is_same_device(arena.device, track.device) &&
         std::none_of(track.cases_timed.begin(), track.cases_timed.end(), is_taken) &&
         std::none_of(file.parity.libraries.begin(), file.parity.libraries.end(), has_changed);
}

void add_arenas(std::vector<Arena>& arenas, const ResultFile& file, std::size_t number,
                const std::string& machine) {
  for (const Track& track : file.parity.tracks) {
    auto arena = std::find_if(arenas.begin(), arenas.end(),
                              [&](const Arena& one) { return can_join(one, file, track); });
    if (arena == arenas.end()) {
      const bool name_is_taken = std::any_of(arenas.begin(), arenas.end(), [&](const Arena& one) {
        return one.origin.machine == file.origin.machine && one.device.id == track.device.id;
      });
      arena = arenas.insert(arena, {.origin = file.origin,
                                    .device = track.device,
                                    .place = name_is_taken ? with_file(machine, file) : machine});
    }
    for (CaseTimings timings : track.cases_timed) {
      for (auto* const entries : {&timings.entries, &timings.sweep}) {
        for (Entry& entry : *entries) {
          if (!track.device.emulated || !entry.is_timed()) continue;
          entry = {entry.target, entry.role, Verdict::unsupported,
                   "it is emulated, so its time means nothing"};
        }
      }
      arena->add(std::move(timings), number);
    }
    arena->libraries.insert(file.parity.libraries.begin(), file.parity.libraries.end());
    arena->complete = arena->complete && file.parity.complete;
  }
}

}  // namespace

std::string canonical(const std::string& case_line) {
  try {
    return to_string(parse_case(case_line));
  } catch (const InvalidArgument&) {
    return case_line;
  }
}

std::vector<std::string> Column::doubts() const {
  const bool is_sample = run.level == Level::quick || lacks_shards() || result.unchecked != 0;
  return doubts_about(result, is_sample ? Scope::sample : Scope::whole);
}

bool Column::lacks_shards() const { return std::ssize(shards) < Shard(run.shard).count; }

void Arena::add(CaseTimings timings, std::size_t file) {
  places.emplace(canonical(timings.case_line), cases_timed.size());
  places[timings.case_line] = cases_timed.size();
  cases_timed.push_back(std::move(timings));
  files.push_back(file);
}

const CaseTimings* Arena::find(const std::string& case_line) const {
  auto found = places.find(case_line);
  if (found == places.end()) found = places.find(canonical(case_line));
  return found == places.end() ? nullptr : &cases_timed[found->second];
}

const Library& Subject::library() const {
  return column != nullptr ? column->result.library : arena->libraries.at(target);
}

Collection::Collection(const std::vector<ResultFile>& files) {
  ColumnPlaces column_places;
  for (std::size_t number = 0; number < files.size(); ++number) {
    const ResultFile& file = files[number];
    const std::string machine = machine_name(file, files);
    add_columns(columns, column_places, file, machine);
    add_arenas(arenas, file, number, machine);
    for (const ProbedTarget& target : file.probes.targets) {
      const bool name_is_taken = std::ranges::any_of(probed, [&](const Probed& one) {
        return one.origin.machine == file.origin.machine && one.target.name == target.name;
      });
      probed.push_back({file.origin, target, name_is_taken ? with_file(machine, file) : machine});
    }
    for (const auto& absence : file.parity.absent) {
      if (std::find(absent.begin(), absent.end(), absence) == absent.end())
        absent.push_back(absence);
    }
  }
}

std::vector<Subject> Collection::subjects() const {
  std::vector<Subject> all;
  std::set<const Column*> paired;
  for (const Arena& arena : arenas) {
    for (const std::string& target : targets_of(arena.cases_timed)) {
      // `opencl` in one run may be `opencl:0` in another.
      const bool is_flipfold = arena.libraries.at(target).name == "flipfold";
      const auto column = std::find_if(columns.begin(), columns.end(), [&](const Column& one) {
        const TargetResult& result = one.result;
        const bool is_it =
            is_flipfold
                ? result.library.name == "flipfold" && is_same_device(result.device, arena.device)
                : result.target == target &&
                      result.library.version == arena.libraries.at(target).version;
        return is_it && is_same_build(one.origin, arena.origin) && !paired.contains(&one);
      });
      all.push_back({target, column == columns.end() ? nullptr : &*column, &arena});
      paired.insert(all.back().column);
    }
  }
  for (const Column& column : columns) {
    if (!paired.contains(&column)) all.push_back({column.result.target, &column});
  }
  return all;
}

std::string Collection::resolve(const char* option, const std::string& name) const {
  std::set<std::string> targets;
  std::set<std::string> by_library;
  for (const Subject& subject : subjects()) {
    targets.insert(subject.target);
    if (subject.column != nullptr) targets.insert(subject.column->result.target);
    if (subject.library().name == name) by_library.insert(subject.target);
  }
  if (targets.contains(name)) return name;
  if (by_library.size() == 1) return *by_library.begin();
  std::vector<std::string> choices;
  for (const std::string& target : by_library.empty() ? targets : by_library)
    choices.push_back(quote(target));
  detail::refuse(option, " is ", quote(name),
                 by_library.empty() ? ", but the results have only " : ", which could be any of ",
                 fmt::format("{}", fmt::join(choices, ", ")));
}

}  // namespace flipfold::conformance::report
