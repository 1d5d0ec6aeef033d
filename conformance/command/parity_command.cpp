// `flipfold parity`.
#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <set>

#include "cases/words.hpp"
#include "command/console.hpp"
#include "command/progress.hpp"
#include "command/run_options.hpp"
#include "core/text.hpp"
#include "parity/case_benchmark.hpp"
#include "parity/case_list.hpp"
#include "parity/random_cases.hpp"
#include "parity/summary.hpp"
#include "report/results.hpp"
#include "runner/selection.hpp"
#include "targets/interrupt.hpp"

namespace flipfold::conformance {
namespace {

/// Each line once.
std::vector<std::string> case_lines(const SuiteArguments& arguments) {
  std::vector<std::string> given = given_case_lines(arguments);
  if (arguments.random) {
    const std::int64_t count = parse_integer("--random", *arguments.random);
    if (count < 1 || count > 10'000)
      detail::refuse("--random is ", count, ", but must be from 1 to 10000");
    for (std::string& line :
         random_case_lines(count, parse_unsigned("--seed", arguments.seed.value_or("0")),
                           {arguments.cached, arguments.turning}))
      given.push_back(std::move(line));
  }
  if (given.empty()) given = default_case_lines();
  const Shard shard(arguments.shard.value_or("1/1"));
  std::vector<std::string> lines;
  std::set<std::string_view> seen;
  for (auto line = given.begin(); line != given.end(); ++line) {
    if (seen.insert(*line).second && shard.has(line - given.begin())) lines.push_back(*line);
  }
  if (lines.empty()) detail::refuse("shard ", *arguments.shard, " has no cases");
  return lines;
}

int rounds_of(const Given& text) {
  const std::int64_t rounds = text ? parse_integer("--rounds", *text) : 7;
  if (rounds < 3 || rounds > 1000)
    detail::refuse("--rounds is ", rounds, ", but must be from 3 to 1000");
  return static_cast<int>(rounds);
}

ParityRun empty_run(const BenchmarkTargets& chosen) {
  ParityRun run{.absent = chosen.absent};
  for (const DeviceTargets& on_device : chosen.by_device())
    run.tracks.push_back({on_device.device()});
  for (const auto& target : chosen.targets) {
    run.libraries[target->name()] = {target->declaration().library, target->declaration().version};
  }
  return run;
}

/// Whether flipfold or the ceiling, and not just a peer, gave a wrong result.
bool is_wrong(const ParityRun& run) {
  const auto is_ours_and_wrong = [](const Entry& entry) {
    return entry.role != Role::peer && entry.is_wrong();
  };
  for (const Track& track : run.tracks) {
    for (const CaseTimings& timings : track.cases_timed) {
      if (std::any_of(timings.entries.begin(), timings.entries.end(), is_ours_and_wrong) ||
          std::any_of(timings.sweep.begin(), timings.sweep.end(), is_ours_and_wrong))
        return true;
    }
  }
  return false;
}

bool has_sweep(const Track& track, const std::string& target) {
  return std::any_of(
      track.cases_timed.begin(), track.cases_timed.end(), [&](const CaseTimings& timings) {
        return std::any_of(timings.sweep.begin(), timings.sweep.end(),
                           [&](const Entry& point) { return point.target == target; });
      });
}

void print(const ParityRun& run, bool swept) {
  for (const Track& track : run.tracks) {
    say_text(summarise(track.device, track.cases_timed));
    for (const std::string& target : targets_of(track.cases_timed)) {
      if (swept && !has_sweep(track, target))
        say("{} has no sweep: it takes neither items_per_thread nor block_size here\n", target);
    }
  }
  for (const auto& [target, reason] : run.absent) say("{} was not run: {}\n", target, reason);
}

}  // namespace

int run_parity(const SuiteArguments& arguments) {
  const std::vector<std::string> lines = case_lines(arguments);
  const int rounds = rounds_of(arguments.rounds);
  const Deadline deadline(arguments.time_limit);
  const bool as_it_goes = check_results_file(arguments.json);
  const Origin origin = origin_here(arguments.machine);
  keep_all_freed_memory();
  catch_interrupts();
  WorkerOptions options = worker_options(arguments);
  options.timed = true;
  options.arrays = std::make_shared<SharedArrays>();
  const BenchmarkTargets chosen = line_up(arguments.targets, arguments.only, options);
  const std::vector<DeviceTargets> by_device = chosen.by_device();
  warn_of_unused_profile(chosen.targets);

  ParityRun run = empty_run(chosen);
  std::optional<std::string> refusal;
  std::size_t done = 0;
  Deadline next_write(0.0);
  try {
    for (Progress progress; done < lines.size() && !deadline.has_passed(); ++done) {
      progress.show(done, lines.size(), "data", lines[done]);
      CaseBenchmark benchmark(lines[done], *options.arrays);
      benchmark.hand_out(by_device);
      for (std::size_t f = 0; f < by_device.size(); ++f) {
        progress.show(done, lines.size(), by_device[f].device().id, lines[done]);
        run.tracks[f].cases_timed.push_back(
            benchmark.time_on(by_device[f], rounds, arguments.sweep));
      }
      if (as_it_goes && next_write.has_passed()) {
        // The file grows, so writing it after every case would take quadratic time.
        const Deadline writing(0.0);
        write_results(*arguments.json, origin, run);
        next_write = Deadline(20 * writing.elapsed());
      }
    }
  } catch (const Error& error) {
    refusal = fmt::format("case {}: {}", quote(lines[done]), error.what());
  } catch (const Interrupted&) {
    refusal.reset();
  }

  // What was timed before a case that could not run is still reported.
  run.complete = done == lines.size();
  if (arguments.json && (!refusal || done != 0)) write_results(*arguments.json, origin, run);
  print(run, arguments.sweep);
  if (refusal) throw Error(*refusal);
  if (!run.complete)
    say("INCOMPLETE: {} of {} cases were not timed\n", lines.size() - done, lines.size());
  if (is_interrupted()) return exit_interrupted;
  if (is_wrong(run)) return exit_nonconforming;
  if (!run.complete) detail::refuse("the run is incomplete");
  return exit_success;
}

}  // namespace flipfold::conformance
