// `flipfold replay`.
#include <fmt/format.h>

#include "cases/rows.hpp"
#include "cases/words.hpp"
#include "command/console.hpp"
#include "command/replay/emit.hpp"
#include "command/replay/save.hpp"
#include "command/run_options.hpp"
#include "core/text.hpp"
#include "judge/reference.hpp"
#include "runner/summary.hpp"
#include "targets/catalogue.hpp"
#include "targets/interrupt.hpp"

namespace flipfold::conformance {
namespace {

namespace fs = std::filesystem;

void print(const std::string& who, const Judgement& judgement) {
  say("{}: {}{}{}\n{}", who, name(judgement.verdict), judgement.detail.empty() ? "" : ": ",
      judgement.detail, indented_log(judgement.log));
}

Outcome load(WorkerTarget& device, const Case& c) {
  const Memory memory = make_memory(c);
  device.arrays().stage(memory);
  return device.load(c, memory);
}

/// The plan, or why there is none.
void print_plan(WorkerTarget& device, const Case& c) {
  const Outcome outcome = load(device, c);
  if (outcome.status == Outcome::Status::refused) say("  refused: {}\n", outcome.message);
  if (outcome.status != Outcome::Status::done) return;
  const std::string plan = device.ask({"explain"}).value().at("text");
  for (const std::string_view line : split(plan, "\n")) say("  {}\n", line);
}

/// The same kernels on another implementation of OpenCL, which also looks for races.
void print_second_opinion(const Case& c, const Judgement& first, WorkerOptions options) {
  options.oclgrind = true;
  options.build_options.clear();  // They are for the driver's compiler.
  try {
    const Judgement second = judge(*open_target("opencl", options), c);
    if (second.verdict == Verdict::unsupported) {
      say("oclgrind: no verdict: the case is too large for it\n");
      return;
    }
    print("oclgrind", second);
    if (!is_failure(first.verdict)) return;
    say_text(is_failure(second.verdict)
                 ? "  It fails there too, so suspect flipfold's kernel.\n"
                 : "  It passes there, with no race or bad access, so suspect the driver.\n");
  } catch (const DeviceNotFound& error) {
    if (is_failure(first.verdict)) say("oclgrind: no verdict: {}\n", error.what());
  }
}

/// With the knobs that the device would choose, so that Oclgrind runs the same geometry.
Case as_launched(Case c, WorkerTarget& device) {
  if (load(device, c).status != Outcome::Status::done) return c;
  const std::string plan = device.ask({"explain"}).value().at("text");
  for (const auto& [knob, member] : knobs) {
    const std::size_t at = plan.find(fmt::format("{}=", knob));
    if (at != std::string::npos) c.*member = std::stoll(plan.substr(plan.find('=', at) + 1));
  }
  return c;
}

void save_case(const fs::path& folder, const Case& c) {
  make_folder(folder);
  const Memory before = make_memory(c);
  save_view(folder / "input.npy", before, before.source);
  for (const auto& [name, member] : option_arrays) {
    const std::optional<Place>& place = before.*member;
    if (place && member != &Memory::indices)
      save_view(folder / fmt::format("{}.npy", name), before, *place);
  }
  if (!invalid_arguments(c, INT32_MAX).empty()) return;
  const Memory after = expect_with_reference(c, before).memory;
  save_view(folder / "expected.npy", after, after.destination);
  if (after.indices) save_view(folder / "expected_indices.npy", after, *after.indices);
}

std::optional<std::int64_t> output_to_show(const Given& text, const Case& c) {
  if (!text) return std::nullopt;
  const std::int64_t number = parse_integer("--show", *text);
  if (number < 0 || number >= output_count(c))
    detail::refuse("--show is ", number, ", but the case has ", output_count(c),
                   " outputs, from 0");
  return number;
}

}  // namespace

int run_replay(const SuiteArguments& arguments) {
  // A line that was pasted without its quotes arrives in pieces.
  const Case c = parse_case(fmt::format("{}", fmt::join(arguments.cases, " ")));
  std::vector<Case> earlier;
  earlier.reserve(arguments.earlier_cases.size());
  for (const std::string& line : arguments.earlier_cases) earlier.push_back(parse_case(line));
  const std::optional<std::int64_t> shown = output_to_show(arguments.show, c);
  const WorkerOptions options = worker_options(arguments);
  // These come first, so that they are there even if the case takes the machine down.
  if (arguments.save) save_case(*arguments.save, c);
  std::vector<std::string> names = arguments.targets;
  if (arguments.emit) {
    if (names.empty()) names = {"opencl"};
    emit_reproducer(*arguments.emit, names.size() == 1 ? names[0] : "several", c,
                    options.build_options);
    say("The reproducer is {}.\n", (fs::path(*arguments.emit) / "reproduce.c").string());
  }

  int status = exit_success;
  bool ran = false;
  bool judged = false;
  catch_interrupts();
  const auto targets = open_targets(names, options);
  warn_of_unused_profile(targets);
  for (std::size_t t = 0; t < targets.size(); ++t) {
    WorkerTarget& target = *targets[t];
    for (const Case& call : earlier) judge(target, call);
    Memory after;
    const Judgement judgement = judge(target, c, oracle_elements, &after);
    print(target.name(), judgement);
    if (is_failure(judgement.verdict)) status = exit_nonconforming;
    ran = ran || judgement.verdict != Verdict::unsupported;
    judged =
        judged || judgement.verdict == Verdict::pass || judgement.verdict > Verdict::unsupported;
    const bool answered =
        judgement.verdict != Verdict::unsupported && judgement.verdict <= Verdict::fail;
    if (arguments.save && answered && invalid_arguments(c, INT32_MAX).empty()) {
      save_view(fs::path(*arguments.save) / (t == 0 ? "got.npy" : fmt::format("got{}.npy", t + 1)),
                after, after.destination);
    }
    if (shown && answered && invalid_arguments(c, INT32_MAX).empty())
      say("  output {} is {}\n", *shown, describe_output(output_of(after, c, *shown), after));
    if (target.is_flipfold() && answered) print_plan(target, c);
    if (target.invocation().starts_with("opencl") && !target.device().emulated) {
      print_second_opinion(answered ? as_launched(c, target) : c, judgement, options);
    }
  }
  if (!ran) detail::refuse("nothing was checked: no target supports this case");
  if (!judged) detail::refuse("nothing was checked: no answer to this case could be wrong");
  return status;
}

}  // namespace flipfold::conformance
