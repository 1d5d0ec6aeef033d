// `flipfold probe`.
#include <algorithm>

#include "command/console.hpp"
#include "command/progress.hpp"
#include "command/run_options.hpp"
#include "core/text.hpp"
#include "probe/probe.hpp"
#include "probe/specimen.hpp"
#include "report/results.hpp"
#include "targets/interrupt.hpp"

namespace flipfold::conformance {
namespace {

/// It leaves time to start a slow target, within a minute.
constexpr double default_seconds = 45;

/// Each line once.
std::vector<std::string> own_lines(const SuiteArguments& arguments) {
  std::vector<std::string> lines;
  for (const std::string& line : given_case_lines(arguments)) {
    check_can_probe(parse_case(line));
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
  return lines;
}

std::vector<std::string> default_lines_for(WorkerTarget& target) {
  std::vector<std::string> lines = default_probe_lines();
  std::erase_if(lines,
                [&](const std::string& line) { return !can_probe(target, parse_case(line)); });
  // The first is kept for the note that says why.
  return lines.empty() ? std::vector{default_probe_lines().front()} : lines;
}

bool has_an_answer(const ProbeResult& result) {
  bool found = false;
  for_each_field(result,
                 [&](const char* /*name*/, const auto& field) { found |= field.has_value(); });
  return found;
}

}  // namespace

int run_probe(const SuiteArguments& arguments) {
  const std::vector<std::string> given = own_lines(arguments);
  const double seconds = seconds_of("--time-limit", arguments.time_limit, default_seconds);
  const bool as_it_goes = check_results_file(arguments.json);
  const Origin origin = origin_here(arguments.machine);
  keep_all_freed_memory();
  catch_interrupts();
  const Targets targets = open_targets(arguments.targets, worker_options(arguments));
  warn_of_unused_profile(targets);

  ProbeRun run;
  try {
    for (const auto& target : targets) {
      const Declaration& declared = target->declaration();
      run.targets.push_back({target->name(),
                             target->invocation(),
                             declared.device,
                             {declared.library, declared.version}});
      const std::vector<std::string> lines = given.empty() ? default_lines_for(*target) : given;
      const Deadline deadline(seconds);
      Progress progress;
      for (std::size_t done = 0; done < lines.size(); ++done) {
        progress.show(done, lines.size(), target->name(), lines[done]);
        const double share =
            (seconds - deadline.elapsed()) / static_cast<double>(lines.size() - done);
        run.targets.back().results.push_back(
            probe(*target, lines[done], {given.empty() ? share : seconds, arguments.batch_only}));
        if (as_it_goes) write_results(*arguments.json, origin, run);
      }
      target->stop();
    }
    run.complete = true;
  } catch (const Interrupted&) {
    run.complete = false;
  }

  if (arguments.json) write_results(*arguments.json, origin, run);
  for (const ProbedTarget& target : run.targets)
    say("{}{}", &target == run.targets.data() ? "" : "\n", summarise(target));
  if (!run.complete) {
    say("INCOMPLETE: it was interrupted\n");
    return exit_interrupted;
  }
  const auto told = [](const ProbedTarget& one) {
    return std::ranges::any_of(one.results, has_an_answer);
  };
  if (std::ranges::none_of(run.targets, told)) detail::refuse("nothing could be told of any case");
  return exit_success;
}

}  // namespace flipfold::conformance
