#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <functional>
#include <map>
#include <new>

#include "cases/printable.hpp"
#include "command/commands.hpp"
#include "command/console.hpp"
#include "core/text.hpp"
#include "flipfold/operators.hpp"
#include "targets/device_worker.hpp"
#include "targets/interrupt.hpp"

namespace flipfold::conformance {
namespace {

CLI::Option* add_text(CLI::App& app, const char* flags, const char* value, Given& given,
                      const char* help) {
  return app
      .add_option_function<std::string>(
          flags, [&given](const std::string& text) { given = text; }, help)
      ->type_name(value);
}

CLI::Option* add_repeated(CLI::App& app, const char* flag, const char* value,
                          std::vector<std::string>& given, const char* help) {
  // One value each time, kept whole: CLI11 would split a list at its commas if it had brackets.
  return app
      .add_option(
          flag,
          [&given](const CLI::results_t& texts) {
            given = texts;
            return true;
          },
          help)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->type_name(value);
}

void add_array_options(
    CLI::App& app, ArrayArguments& a,
    const char* dims = "As in 0,-1; none for the empty set; all of them by default") {
  app.add_option("input", a.input, "A .npy file, or - for standard input")
      ->required()
      ->type_name("IN.npy");
  add_text(app, "--dims", "DIMS", a.dims, dims);
  const char* const group = "Device options";
  app.add_option("--device", a.device,
                 "cpu (the default), opencl, opencl:N, opencl:PART-OF-NAME, cuda or cuda:N")
      ->type_name("D")
      ->group(group);
  add_text(app, "--items-per-thread", "K", a.items_per_thread, "Loads per device thread and tile")
      ->group(group);
  add_text(app, "--block-size", "B", a.block_size, "Threads per group on a device")->group(group);
  add_text(app, "--threads", "N", a.threads, "The most CPU threads to use")->group(group);
  app.add_flag("--explain", a.explain, "Print the plan")->group(group);
}

std::string operator_names() {
  std::string names;
  for (const detail::OperatorFacts& op : detail::operator_facts) {
    names += detail::concat(names.empty() ? "" : " ", op.name);
  }
  return names;
}

void add_targets(CLI::App& app, SuiteArguments& a) {
  add_repeated(app, "--target", "T", a.targets,
               "A device, an adapter or exec:COMMAND, after any LABEL=; may be repeated; every "
               "device by default");
  add_text(app, "--case-timeout", "SECONDS", a.case_timeout,
           "For a small case's run; 10 by default, and 60 if the target compiles");
  add_text(app, "--compile-timeout", "SECONDS", a.compile_timeout,
           "For starting and compiling; 120 by default");
}

void add_opencl_options(CLI::App& app, SuiteArguments& a) {
  add_text(app, "--build-options", "OPTIONS", a.build_options,
           "More options for an OpenCL device's compiler");
  app.add_flag("--oclgrind", a.oclgrind,
               "Run small cases under Oclgrind, and fail any that it reports");
}

void add_run_options(CLI::App& app, SuiteArguments& a) {
  add_text(app, "--machine", "NAME", a.machine, "What a report is to call this machine");
  add_text(app, "--time-limit", "SECONDS", a.time_limit, "Start nothing more after this long");
}

void add_report_options(CLI::App& app, SuiteArguments& a) {
  add_text(app, "--expect", "F", a.expect, "A file of known failures");
  add_text(app, "--record", "F", a.record, "Write such a file, with this run's failures");
  add_text(app, "--json", "F", a.json, "Also write the results as JSON");
  add_text(app, "--junit", "F", a.junit, "Also write them as JUnit's XML");
}

int run(int argc, char** argv) {
  CLI::App app("Reverses and reduces arrays, and holds implementations of both to a specification.",
               "flipfold");
  app.set_version_flag("--version", "flipfold " FLIPFOLD_VERSION);
  app.require_subcommand(0, 1);
  ArrayArguments array;
  SuiteArguments suite;
  TuneArguments tuning;
  ReportArguments page;
  std::map<const CLI::App*, std::function<int()>> actions;
  const auto add = [&](const char* name, const char* help,
                       std::function<int()> action) -> CLI::App& {
    CLI::App* const command = app.add_subcommand(name, help);
    actions[command] = std::move(action);
    return *command;
  };

  add("devices", "List the devices", run_devices);
  add("targets", "List the devices and the bundled adapters", [&] {
    return suite.peers ? run_peers() : run_targets();
  }).add_flag("--peers", suite.peers, "Only name each adapter that can run on a device here");

  const auto add_move = [&](const char* name, const char* help,
                            int (*action)(const ArrayArguments&)) -> CLI::App& {
    CLI::App& command = add(name, help, [&array, action] { return action(array); });
    add_text(command, "-o,--output", "OUT.npy", array.output,
             "Where the result goes; - is standard output")
        ->required();
    return command;
  };

  CLI::App& reverse = add_move("reverse", "Reverse the array in a .npy file", run_reverse);
  add_array_options(reverse, array);
  add_text(reverse, "--range", "START:STOP", array.range, "Reverse only this part of the one dim");

  CLI::App& rot90 = add_move("rot90", "Rotate the array in a .npy file", run_rot90);
  add_array_options(rot90, array, "It turns from the first towards the second; 0,1 by default");
  add_text(rot90, "--turns", "K", array.turns, "Quarter turns; 1 by default, and -1 is clockwise");

  add_array_options(
      add_move("transpose", "Put the dims of a .npy file in another order", run_transpose), array,
      "The new order, as in 0,3,1,2 for NHWC to NCHW; the opposite order by default");

  CLI::App& reduce =
      add("reduce", "Reduce the array in a .npy file", [&] { return run_reduce(array); });
  reduce.add_option("op", array.op, operator_names())->required()->type_name("OP");
  add_text(reduce, "-o,--output", "OUT.npy", array.output,
           "Where the result goes; it is printed by default");
  add_array_options(reduce, array);
  reduce.add_flag("--keepdims", array.keepdims, "Keep reduced dims, with extent 1");
  add_text(reduce, "--map", "M", array.map, "identity, abs, square or nonzero");
  add_text(reduce, "--init", "V", array.init, "A value to combine once into each output");
  add_text(reduce, "--dtype", "T", array.dtype, "The result's type, as in f64");
  reduce.add_flag("--exact", array.exact,
                  "Round a sum or mean of floats once: the same bits on every device. The "
                  "file may be larger than memory");
  reduce.add_flag("--batch-invariant", array.batch_invariant,
                  "Make each output's bits depend only on its own terms and the device");
  add_text(reduce, "--correction", "C", array.correction,
           "A variance divides by n - C; 0 by default");
  reduce.add_flag("--skip-nan", array.skip_nan, "Leave out the terms that are NaN");
  add_text(reduce, "--where", "MASK.npy", array.where,
           "Leave out the terms where this bool array is false; it broadcasts");
  add_text(reduce, "--weights", "W.npy", array.weights,
           "For sum and mean: of the input's type; it broadcasts");
  add_text(reduce, "--segments", "OFFSETS.npy", array.segments,
           "k + 1 int64 offsets, which cut the one reduced dim into k");
  add_text(reduce, "--indices", "POSITIONS.npy", array.indices,
           "For min and max: where each one's position goes");

  CLI::App& conform =
      add("conform", "Check targets against the spec", [&] { return run_conform(suite); });
  add_targets(conform, suite);
  CLI::Option* const filter = add_repeated(conform, "--filter", "CLAUSE", suite.filters,
                                           "A clause's id, its first parts, or a glob");
  add_text(conform, "--seed", "N", suite.seed,
           "Chooses the random cases; 0 by default, and a new one for each hunt");
  add_repeated(conform, "--op", "OP", suite.ops, "Only cases of these operators, or of reverse");
  add_repeated(conform, "--type", "T", suite.types, "Only cases of these types");
  add_text(conform, "--shard", "I/N", suite.shard, "Only the Ith of N parts, from 1; see merge");
  add_repeated(conform, "--cases", "FILE", suite.case_files,
               "Only your own case lines, each with every kind of data that bears on it")
      ->excludes(filter);
  add_text(conform, "--hunt", "SECONDS", suite.hunt, "Draw new cases until this time is up");
  conform.add_flag("--fail-fast", suite.fail_fast,
                   "Stop at the first failure that is not expected");

  CLI::Option* const quick =
      conform.add_flag("--quick", suite.quick, "A smoke test: few cases, and no large arrays");
  conform.add_flag("--thorough", suite.thorough, "More cases, and arrays past 2^31 and 2^32")
      ->excludes(quick);
  add_text(conform, "--effort", "PERCENT", suite.effort,
           "From 5 to 100: this much of each kernel's budget")
      ->excludes(quick);
  add_text(conform, "-j,--jobs", "N", suite.jobs,
           "Workers for each target; one a core, up to 4, by default");
  add_opencl_options(conform, suite);
  add_run_options(conform, suite);
  add_report_options(conform, suite);

  CLI::App& merge =
      add("merge", "Join the result files of a run's shards", [&] { return run_merge(suite); });
  merge.add_option("results", suite.result_files, "From conform --json")
      ->required()
      ->type_name("F.json");
  add_report_options(merge, suite);

  CLI::App& replay = add("replay", "Run one case and judge it", [&] { return run_replay(suite); });
  add_repeated(replay, "case", "CASE", suite.cases, "As in 'sum f32[8,3] dims=0'")
      ->required()
      ->allow_extra_args();
  add_targets(replay, suite);
  add_repeated(replay, "--after", "CASE", suite.earlier_cases,
               "A call to make first, in the same worker; may be repeated");
  add_opencl_options(replay, suite);
  add_text(replay, "--save", "DIR", suite.save, "Write input.npy, expected.npy and got.npy there");
  add_text(replay, "--emit", "DIR", suite.emit, "Write a reproducer there that needs only OpenCL");
  add_text(replay, "--show", "N", suite.show, "Also print the bits of this output, counted from 0");

  CLI::App& probe = add("probe", "Find out what changes the bits of a target's reductions",
                        [&] { return run_probe(suite); });
  add_targets(probe, suite);
  add_repeated(probe, "--case", "CASE", suite.cases,
               "A reduction, as in 'sum f32[64,4096] dims=1'; may be repeated");
  add_repeated(probe, "--cases", "FILE", suite.case_files, "A file of cases, one to a line");
  probe.add_flag("--batch-only", suite.batch_only,
                 "Only find whether calls repeat, and whether the batch changes them");
  add_text(probe, "--time-limit", "SECONDS", suite.time_limit,
           "For each of your cases, or for all of the default ones; 50 by default");
  add_text(probe, "--machine", "NAME", suite.machine, "What a report is to call this machine");
  add_text(probe, "--json", "F", suite.json, "Also write the results as JSON");

  CLI::App& parity = add("parity", "Time flipfold against the memory ceiling and its peers",
                         [&] { return run_parity(suite); });
  add_targets(parity, suite);
  add_repeated(parity, "--case", "CASE", suite.cases, "A case to time; may be repeated");
  add_repeated(parity, "--cases", "FILE", suite.case_files, "A file of cases, one to a line");
  CLI::Option* const random =
      add_text(parity, "--random", "N", suite.random, "Hunt for slow layouts, in N large cases");
  add_text(parity, "--seed", "N", suite.seed, "Chooses those cases")->needs(random);
  parity.add_flag("--cached", suite.cached, "Draw cases that fit in the cache, for one thread")
      ->needs(random);
  parity.add_flag("--turning", suite.turning, "Draw rotations and other copies into another order")
      ->needs(random);
  add_text(parity, "--shard", "I/N", suite.shard, "Only every Nth case, from the Ith");
  parity.add_flag("--only", suite.only,
                  "Add no peers, and no device of flipfold's, to the targets");
  add_text(parity, "--rounds", "N", suite.rounds,
           "Samples of each time; 7 by default, and fewer of a slow call");
  parity.add_flag("--sweep", suite.sweep, "Also time a grid of items_per_thread and block_size");
  add_run_options(parity, suite);
  add_text(parity, "--json", "F", suite.json, "Also write the results as JSON");

  CLI::App& tune = add("tune", "Find a device's best knobs, and save them as a profile",
                       [&] { return run_tune(tuning, suite); });
  tune.add_option("--device", tuning.device, "An OpenCL or CUDA device")
      ->required()
      ->type_name("D");
  tune.add_option("-o,--output", tuning.output, "The profile")->required()->type_name("F");
  add_text(tune, "--cases", "FILE", tuning.case_file,
           "Your own case for each kind of plan to tune");

  CLI::App& report = add("report", "Make a page of result files", [&] { return run_report(page); });
  report.add_option("results", page.result_files, "From conform, probe and parity, with --json")
      ->required()
      ->type_name("F.json");
  add_repeated(report, "-o,--output", "F", page.outputs,
               "An .html or .md file, or - for Markdown on standard output; may be repeated")
      ->required();
  CLI::Option* const subject =
      add_text(report, "--subject", "T", page.subject, "The target that the report is about");
  add_text(report, "--versus", "T", page.versus,
           "Give one table, of the subject against this target")
      ->needs(subject);
  report.add_flag("--column-major", page.column_major,
                  "Show timed cases as Julia would: mirrored, with dims from 1");
  report.add_flag("--summary", page.summary, "Also print each device's verdict and speed");
  CLI::Option* const baseline =
      add_repeated(report, "--baseline", "OLD.json", page.baselines,
                   "Show what changed since these results; may be repeated");
  add_text(report, "--fail-on", "broke,slower", page.fail_on, "Exit with 1 after such a change")
      ->needs(baseline);

  // In no group, so that the help leaves it out.
  add("worker", "", [&] { return serve_device(array.device); })
      .group("")
      ->add_option("device", array.device);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    detail::refuse(error.what(), "; see flipfold ",
                   chosen.empty() ? "" : chosen[0]->get_name() + " ", "--help");
  }
  if (app.get_subcommands().empty()) {
    detail::refuse(
        "name a command: devices, targets, reverse, reduce, conform, merge, replay, probe, parity, "
        "tune or report; see "
        "flipfold --help");
  }
  const int status = actions.at(app.get_subcommands().front())();
  if (std::fflush(stdout) != 0) throw Error("cannot write to standard output");
  return status;
}

}  // namespace
}  // namespace flipfold::conformance

int main(int argc, char** argv) {
  std::signal(SIGXFSZ,
              SIG_IGN);  // A size limit then fails the write, which cleans up after itself.
  try {
    return flipfold::conformance::run(argc, argv);
  } catch (const flipfold::conformance::Interrupted&) {
    return flipfold::conformance::exit_interrupted;
  } catch (const std::bad_alloc&) {
    std::fputs("flipfold: out of memory\n", stderr);
  } catch (const std::exception& error) {
    // A message that quotes such a character cannot show what is wrong with it.
    const std::string odd = flipfold::conformance::find_look_alike(error.what());
    flipfold::conformance::complain(error.what() +
                                    (odd.empty() ? "" : "; note that this has " + odd));
  }
  return flipfold::conformance::exit_bad_input;
}
