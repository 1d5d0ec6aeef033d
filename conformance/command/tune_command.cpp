// `flipfold tune`.
#include <fmt/format.h>

#include <cstdlib>

#include "command/console.hpp"
#include "command/progress.hpp"
#include "command/run_options.hpp"
#include "core/text.hpp"
#include "device/profile.hpp"
#include "files/output_file.hpp"
#include "judge/diagnosis.hpp"
#include "parity/case_benchmark.hpp"
#include "parity/case_list.hpp"
#include "targets/catalogue.hpp"
#include "targets/interrupt.hpp"

namespace flipfold::conformance {
namespace {

constexpr int rounds = 9;

/// The fastest knobs with a right result, or null unless they beat the defaults beyond the noise.
const Entry* better_knobs(const CaseTimings& timings) {
  const Entry& usual = timings.entries.front();
  if (!usual.is_timed())
    throw Error(fmt::format("case '{}' could not be timed: {}", timings.case_line, usual.detail));
  const Entry* const best = timings.best_point(usual.target);
  const bool gains = best != nullptr && best->timing.median < usual.timing.median &&
                     !is_tie(best->timing, usual.timing);
  return gains ? best : nullptr;
}

}  // namespace

int run_tune(const TuneArguments& arguments, const SuiteArguments& suite) {
  if (arguments.device == "cpu" || !is_device(arguments.device))
    detail::refuse("--device is '", arguments.device,
                   "', but only OpenCL and CUDA have knobs to tune");
  reserve_output(arguments.output);
  const std::vector<std::string> lines = tuning_case_lines(arguments.case_file);
  unsetenv("FLIPFOLD_PROFILE");  // NOLINT(concurrency-mt-unsafe): there is one thread
  catch_interrupts();
  WorkerOptions options = worker_options(suite);
  options.timed = true;
  options.arrays = std::make_shared<SharedArrays>();
  const BenchmarkTargets chosen = line_up({arguments.device}, true, options);
  const DeviceTargets on_device = chosen.by_device().front();

  detail::device::Profile profile;
  std::string summary;
  Progress progress;
  for (std::size_t done = 0; done < lines.size(); ++done) {
    progress.show(done, lines.size(), on_device.device().id, lines[done]);
    const Case c = parse_case(lines[done]);
    const char* const call = c.op ? "reduce" : "reverse";
    detail::Knobs* const knobs = profile.find(call, plan_kind(c));
    if (knobs == nullptr || c.exact)
      detail::refuse("case '", lines[done], "' has no kind of plan that a profile covers");
    CaseBenchmark benchmark(lines[done], *options.arrays);
    const CaseTimings timings = benchmark.time_on(on_device, rounds, true);
    summary += fmt::format("{:8}{:16}", call, plan_kind(c));
    *knobs = {};
    if (const Entry* const best = better_knobs(timings)) {
      *knobs = {static_cast<int>(*best->items_per_thread), static_cast<int>(*best->block_size)};
      summary += fmt::format("items_per_thread={} block_size={}, {:.2f} times as fast\n",
                             knobs->items_per_thread, knobs->block_size,
                             timings.entries.front().timing.median / best->timing.median);
    } else {
      summary += "the defaults\n";
    }
  }
  write_file(arguments.output, {profile_text(profile, on_device.device())});
  say("{}Wrote {}\n", summary, arguments.output);
  return exit_success;
}

}  // namespace flipfold::conformance
