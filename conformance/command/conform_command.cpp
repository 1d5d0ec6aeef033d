// `flipfold conform` and `merge`.
#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <map>
#include <set>

#include "cases/words.hpp"
#include "command/progress.hpp"
#include "command/run_options.hpp"
#include "core/checks.hpp"
#include "core/text.hpp"
#include "files/junit.hpp"
#include "files/output_file.hpp"
#include "files/results.hpp"
#include "files/text_file.hpp"
#include "runner/conform.hpp"
#include "runner/expectations.hpp"
#include "runner/summary.hpp"
#include "workers/catalogue.hpp"
#include "workers/interrupt.hpp"

namespace flipfold::conformance {
namespace {

/// Each worker holds a device's context and a large case's arrays, so there are not many.
int jobs_of(const Given& text) {
  if (text) return detail::checked_knob("--jobs", parse_integer("--jobs", *text), 256);
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::min(CPU_COUNT(&allowed), 4) : 1;
}

/// Refuses, before any run, a file that cannot be read or written.
Expectations check_files(const SuiteArguments& arguments) {
  for (const Given& path : {arguments.json, arguments.junit, arguments.record})
    check_results_file(path);
  return arguments.expect ? Expectations(*arguments.expect, read_text(*arguments.expect))
                          : Expectations();
}

/// Prints and writes the results, and returns the exit status.
int report(const Origin& origin, ConformanceRun& run, const Expectations& expectations,
           const SuiteArguments& arguments) {
  for (TargetResult& result : run.targets)
    expectations.apply(result,
                       run.filters.empty() && run.shard == "1/1" && run.level != Level::quick);
  fmt::print("{}", summarise(run.targets, run.replay_options));
  if (arguments.json) write_results(*arguments.json, origin, run);
  if (arguments.junit) write_file(*arguments.junit, {junit_of(run.targets, run.replay_options)});
  if (arguments.record) write_file(*arguments.record, {expectations_of(run.targets)});

  if (is_interrupted()) return exit_interrupted;
  for (const TargetResult& result : run.targets) {
    if (result.has_unexpected_failure() || !result.unexpected_passes.empty())
      return exit_nonconforming;
  }
  for (const TargetResult& result : run.targets) {
    if (result.unchecked != 0)
      detail::refuse("the run on ", quote(result.target), " is incomplete");
    if (!result.checked_anything()) {
      detail::refuse("nothing was checked on ", quote(result.target),
                     ": no case that was selected is one that it supports");
    }
  }
  return exit_success;
}

}  // namespace

int run_conform(const SuiteArguments& arguments) {
  const std::string shard = arguments.shard.value_or("1/1");
  const Selection selection{take_shard(select_clauses(arguments.filters), Shard(shard)),
                            select_ops(arguments.ops), select_types(arguments.types),
                            parse_unsigned("--seed", arguments.seed),
                            arguments.thorough ? Level::thorough
                            : arguments.quick  ? Level::quick
                                               : Level::standard};
  const Origin origin = origin_here(arguments.machine);
  const int jobs = jobs_of(arguments.jobs);
  const Deadline deadline(arguments.time_limit);
  const Expectations expectations = check_files(arguments);
  const bool as_it_goes = check_results_file(arguments.json);
  catch_interrupts();
  const auto targets = open_targets(arguments.targets, worker_options(arguments));

  std::string filters;
  for (const std::string& filter : arguments.filters) filters += " --filter " + filter;
  for (const std::string& op : selection.ops) filters += " --op " + op;
  for (const std::string& type : selection.types) filters += " --type " + type;
  ConformanceRun run{selection.seed, selection.level, filters, shard,
                     arguments.oclgrind ? " --oclgrind" : ""};
  if (arguments.build_options)
    run.replay_options += " --build-options=" + for_a_shell(*arguments.build_options);
  for (const auto& target : targets) run.targets.push_back(unstarted(*target, selection));
  for (std::size_t t = 0; t < targets.size(); ++t) {
    Progress progress;
    const auto starts = [&](const TargetResult& so_far, const Clause& next) {
      run.targets[t] = so_far;
      if (as_it_goes) write_results(*arguments.json, origin, run);
      progress.show(selection.clauses.size() - so_far.unchecked, selection.clauses.size(),
                    so_far.target, next.id);
    };
    run.targets[t] =
        conform(*targets[t], selection, jobs, {[&] { return deadline.has_passed(); }, starts});
  }
  return report(origin, run, expectations, arguments);
}

int run_merge(const SuiteArguments& arguments) {
  const Expectations expectations = check_files(arguments);
  const ResultFile first = read_results(arguments.result_files.front());
  ConformanceRun merged = first.conformance;
  merged.targets.clear();
  std::map<std::string, std::set<std::string>> shards;
  for (const std::string& path : arguments.result_files) {
    const ConformanceRun part = read_results(path).conformance;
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
      const auto same =
          std::find_if(merged.targets.begin(), merged.targets.end(),
                       [&](const TargetResult& one) { return one.target == result.target; });
      if (same != merged.targets.end()) {
        same->add(result);
      } else {
        merged.targets.push_back(result);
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
