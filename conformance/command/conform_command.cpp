// `flipfold conform` and `merge`.
#include <fmt/format.h>
#include <malloc.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <random>
#include <set>

#include "cases/words.hpp"
#include "command/console.hpp"
#include "command/progress.hpp"
#include "command/run_options.hpp"
#include "core/checks.hpp"
#include "core/text.hpp"
#include "files/output_file.hpp"
#include "files/text_file.hpp"
#include "parity/case_list.hpp"
#include "report/junit.hpp"
#include "report/results.hpp"
#include "runner/conform.hpp"
#include "runner/known_failures.hpp"
#include "runner/summary.hpp"
#include "targets/catalogue.hpp"
#include "targets/interrupt.hpp"

namespace flipfold::conformance {
namespace {

/// Each worker holds a device's context and a large case's arrays, so there are not many.
int jobs_of(const Given& text) {
  if (text) return detail::checked_knob("--jobs", parse_integer("--jobs", *text), 256);
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::min(CPU_COUNT(&allowed), 4) : 1;
}

/// Fresh pages cost more than all that a large case does with them, so freed ones are kept.
void keep_freed_memory() {
#ifdef __GLIBC__
  // NOLINTBEGIN(concurrency-mt-unsafe): no thread has been started.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT32_MAX);
  // NOLINTEND(concurrency-mt-unsafe)
#endif
}

/// Refuses, before any run, a file that cannot be read or written.
KnownFailures check_files(const SuiteArguments& arguments) {
  for (const Given& path : {arguments.json, arguments.junit, arguments.record})
    check_results_file(path);
  return arguments.expect ? KnownFailures(*arguments.expect, read_text(*arguments.expect))
                          : KnownFailures();
}

/// Prints and writes the results, and returns the exit status.
int report(const Origin& origin, ConformanceRun& run, const KnownFailures& expectations,
           const SuiteArguments& arguments) {
  for (TargetResult& result : run.targets)
    expectations.apply(result,
                       run.is_whole() && run.level != Level::quick && run.hunt_seconds == 0);
  if (arguments.json) write_results(*arguments.json, origin, run);
  if (arguments.junit) write_file(*arguments.junit, {junit_of(run)});
  if (arguments.record) write_file(*arguments.record, {expectations_of(run.targets)});
  say_text(summarise(run));  // After the files, which a terminal that has hung up must not cost.

  if (is_interrupted()) return exit_interrupted;
  for (const TargetResult& result : run.targets) {
    if (result.has_unexpected_failure() || !result.unexpected_passes.empty())
      return exit_nonconforming;
  }
  for (const TargetResult& result : run.targets) {
    if (result.unchecked != 0)
      detail::refuse("the run on ", quote(result.target), " is incomplete");
    const std::vector<std::string> doubts = doubts_about(result, run.scope());
    if (!result.checked_anything()) {
      detail::refuse(
          "nothing was checked on ", quote(result.target), ": ",
          doubts.empty() ? "no case that was selected is one that it supports" : doubts.front());
    }
    if (!doubts.empty())
      detail::refuse("the run on ", quote(result.target), " is inconclusive: ", doubts.front());
  }
  for (const auto& [target, reason] : run.absent)
    detail::refuse("target ", quote(target), " is unavailable: ", reason);
  return exit_success;
}

Selection selection_of(const SuiteArguments& arguments) {
  Selection selection{.clauses = select_clauses(arguments.filters),
                      .ops = select_ops(arguments.ops),
                      .types = select_types(arguments.types),
                      .seed = parse_unsigned("--seed", arguments.seed.value_or("0")),
                      .level = arguments.thorough ? Level::thorough
                               : arguments.quick  ? Level::quick
                                                  : Level::standard,
                      .shard = Shard(arguments.shard.value_or("1/1")),
                      .hunts = arguments.hunt.has_value()};
  selection.effort = parse_integer("--effort", arguments.effort.value_or("100"));
  if (selection.effort < 5 || selection.effort > 100)
    detail::refuse("--effort is ", selection.effort, ", but must be a percentage from 5 to 100");
  // Each night's hunt is to have new cases.
  if (selection.hunts && !arguments.seed) selection.seed = std::random_device()();
  for (const std::string& file : arguments.case_files) {
    const std::vector<std::string> lines = read_case_lines(file, read_text(file));
    for (const std::string& line : lines) selection.users_cases.push_back(parse_case(line));
  }
  return selection;
}

ConformanceRun run_of(const SuiteArguments& arguments, const Selection& selection) {
  std::string filters;
  for (const std::string& filter : arguments.filters) filters += " --filter " + filter;
  for (const std::string& op : selection.ops) filters += " --op " + op;
  for (const std::string& type : selection.types) filters += " --type " + type;
  if (selection.effort != 100) filters += fmt::format(" --effort {}", selection.effort);
  for (const std::string& file : arguments.case_files)
    filters += " --cases " + for_a_shell(std::filesystem::path(file).filename().string());
  ConformanceRun run{selection.seed, selection.level, filters,
                     fmt::format("{}/{}", selection.shard.number, selection.shard.count),
                     arguments.oclgrind ? " --oclgrind" : ""};
  if (arguments.build_options)
    run.replay_options += " --build-options=" + for_a_shell(*arguments.build_options);
  run.hunt_seconds = seconds_of("--hunt", arguments.hunt, 0);
  if (selection.hunts && run.hunt_seconds == 0)
    detail::refuse("--hunt is 0, but must be more than 0 seconds");
  return run;
}

}  // namespace

int run_conform(const SuiteArguments& arguments) {
  keep_freed_memory();
  const Selection selection = selection_of(arguments);
  ConformanceRun run = run_of(arguments, selection);
  const Origin origin = origin_here(arguments.machine);
  const int jobs = jobs_of(arguments.jobs);
  const Deadline deadline(arguments.time_limit);
  const KnownFailures expectations = check_files(arguments);
  const bool as_it_goes = arguments.json && !is_stream(*arguments.json);
  catch_interrupts();
  const auto targets = open_targets(arguments.targets, worker_options(arguments), &run.absent);
  if (arguments.targets.empty() && !arguments.oclgrind) {
    for (const auto& [back_end, reason] : Device::list().absent)
      say("There is no {} device to check: {}\n", back_end, reason);
  }
  warn_of_unused_profile(targets);
  if (selection.hunts) say("Hunting with --seed {}.\n", selection.seed);

  for (const auto& target : targets) run.targets.push_back(unstarted(*target, selection));
  std::atomic<bool> has_failed = false;
  for (std::size_t t = 0; t < targets.size(); ++t) {
    Progress progress;
    // The targets share the hunt's time.
    const Deadline hunt_ends(run.hunt_seconds / static_cast<double>(targets.size()));
    Deadline next_write(0.0);
    const Watcher watcher{.stops =
                              [&] {
                                return has_failed || deadline.has_passed() ||
                                       (selection.hunts && hunt_ends.has_passed());
                              },
                          .fails =
                              [&](const TargetResult& so_far) {
                                if (!arguments.fail_fast) return;
                                TargetResult marked = so_far;
                                expectations.apply(marked, false);
                                if (marked.has_unexpected_failure()) has_failed = true;
                              },
                          .starts =
                              [&](const TargetResult& so_far, double done, const Part& next) {
                                if (as_it_goes && next_write.has_passed()) {
                                  run.targets[t] = so_far;
                                  write_results(*arguments.json, origin, run);
                                  next_write = Deadline(so_far.cells.size() > 100 ? 10.0 : 1.0);
                                }
                                progress.show_bar(
                                    selection.hunts ? hunt_ends.fraction_passed() : done,
                                    so_far.target, next.name);
                              }};
    run.targets[t] = conform(*targets[t], selection, jobs, watcher);
  }
  return report(origin, run, expectations, arguments);
}

int run_merge(const SuiteArguments& arguments) {
  const KnownFailures expectations = check_files(arguments);
  std::vector<ResultFile> files;
  files.reserve(arguments.result_files.size());
  for (const std::string& path : arguments.result_files) files.push_back(read_results(path));
  const ResultFile& first = files.front();
  ConformanceRun merged = first.conformance;
  merged.targets.clear();
  std::map<std::string, std::set<std::string>> shards;
  std::map<std::string, std::size_t> places;
  for (const ResultFile& file : files) {
    const std::string path = file.path;
    const ConformanceRun& part = file.conformance;
    if (part.targets.empty()) detail::refuse(quote(path), " has no conformance results");
    if (!part.has_settings_of(merged)) {
      detail::refuse(quote(path), " has another seed, filter, level or number of shards than ",
                     quote(arguments.result_files.front()));
    }
    for (const TargetResult& result : part.targets) {
      if (!shards[result.target].insert(part.shard).second) {
        detail::refuse(quote(path), " has shard ", part.shard, " of ", quote(result.target),
                       " a second time");
      }
      const auto [place, is_new] = places.emplace(result.target, merged.targets.size());
      if (is_new) {
        merged.targets.push_back(result);
      } else {
        merged.targets[place->second].add(result);
      }
    }
  }
  // Only this command's own expectations apply.
  for (TargetResult& result : merged.targets) {
    for (ClauseResult& row : result.clauses) {
      for (Finding& finding : row.findings) finding.expected = false;
    }
  }
  for (const auto& [target, seen] : shards) {
    if (std::ssize(seen) != Shard(merged.shard).count) {
      detail::refuse(quote(target), " has only the shards ",
                     fmt::format("{}", fmt::join(seen, ", ")), "; name the file of each");
    }
  }
  merged.shard = "1/1";
  return report(first.origin, merged, expectations, arguments);
}

}  // namespace flipfold::conformance
