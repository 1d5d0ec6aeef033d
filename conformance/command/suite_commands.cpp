// `flipfold devices`, `conform`, `replay` and `parity`.
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "cases/words.hpp"
#include "command/commands.hpp"
#include "command/progress.hpp"
#include "core/text.hpp"
#include "files/output_file.hpp"
#include "files/results.hpp"
#include "runner/summary.hpp"

namespace flipfold::conformance {
namespace {

std::vector<std::string> case_lines(const SuiteArguments& arguments) {
  std::vector<std::string> lines = arguments.cases;
  for (const std::string& line : lines) parse_case(line);
  if (const Given& path = arguments.cases_file) {
    const std::ifstream file(*path, std::ios::binary);
    if (!file) {
      detail::refuse("cannot read ", quote(*path), ": ", std::generic_category().message(errno));
    }
    for (std::string& line : read_case_lines(*path, detail::concat(file.rdbuf()))) {
      lines.push_back(std::move(line));
    }
  }
  return lines.empty() ? default_case_lines() : lines;
}

/// The plan, or why there is none.
std::string explain(const DeviceTarget& target, const Case& c) {
  const Memory memory = make_memory(c);
  try {
    return LoadedCase(target.handle(), c, memory).explain();
  } catch (const Error& error) {
    return fmt::format("refused: {}\n", error.what());
  }
}

}  // namespace

int run_devices() {
  const DeviceList list = Device::list();
  for (const DeviceInfo& device : list.devices) {
    fmt::print(
        "{:10}{} ({}); {} {}{}{}\n", device.id, device.name, device.driver, device.compute_units,
        device.id == "cpu"
            ? "threads"
            : fmt::format("compute units; block_size up to {}", device.max_block_size),
        device.has_f64 ? "" : "; no f64", device.has_subnormals ? "" : "; flushes subnormals");
  }
  for (const auto& [back_end, reason] : list.absent) {
    fmt::print("{:10}absent: {}\n", back_end, reason);
  }
  return exit_success;
}

int run_conform(const SuiteArguments& arguments) {
  const std::uint64_t seed = parse_unsigned("--seed", arguments.seed);
  const std::vector<const Clause*> selected = select_clauses(arguments.filters);
  if (arguments.json) check_writable(*arguments.json);
  std::vector<TargetResult> results;
  for (DeviceTarget& target : open_targets(arguments.targets)) {
    const Progress progress;
    results.push_back(conform(target, selected, seed, [&](const Clause& clause, std::size_t done) {
      progress.show(done, selected.size(), target.name(), clause.id);
    }));
  }
  fmt::print("{}", summarise(results));
  if (arguments.json) write_results(*arguments.json, results, seed);
  const bool conforms =
      std::all_of(results.begin(), results.end(), std::mem_fn(&TargetResult::conforms));
  return conforms ? exit_success : exit_nonconforming;
}

int run_replay(const SuiteArguments& arguments) {
  // A line that was pasted without its quotes arrives in pieces.
  const Case c = parse_case(fmt::format("{}", fmt::join(arguments.cases, " ")));
  int status = exit_success;
  for (DeviceTarget& target : open_targets(arguments.targets)) {
    const Judgement judgement = judge(target, c);
    fmt::print("{}: {}{}{}\n", target.name(), name(judgement.verdict),
               judgement.detail.empty() ? "" : ": ", judgement.detail);
    const std::string plan = explain(target, c);
    for (const std::string_view line : split(plan, "\n")) fmt::print("  {}\n", line);
    if (judgement.verdict == Verdict::fail) status = exit_nonconforming;
  }
  return status;
}

int run_parity(const SuiteArguments& arguments) {
  const std::vector<std::string> lines = case_lines(arguments);
  if (arguments.json) check_writable(*arguments.json);
  std::vector<DeviceTarget> targets = open_targets(arguments.targets);
  std::vector<Comparison> comparisons;
  std::optional<std::string> refusal;
  for (std::size_t i = 0; i < lines.size() && !refusal; ++i) {
    const Progress progress;
    try {
      const Memory memory = make_memory(parse_case(lines[i]));
      for (DeviceTarget& target : targets) {
        progress.show(i, lines.size(), target.name(), lines[i]);
        comparisons.push_back(compare(target, lines[i], memory));
      }
    } catch (const Error& error) {
      refusal = fmt::format("case {}: {}", quote(lines[i]), error.what());
    }
  }

  // What was timed before a case that could not run is still reported.
  fmt::print("{}", summarise(comparisons));
  if (refusal) throw Error(*refusal);
  if (arguments.json) write_results(*arguments.json, comparisons);
  const bool wrong = std::any_of(comparisons.begin(), comparisons.end(), [](const Comparison& one) {
    return one.judgement.verdict != Verdict::unsupported &&
           !(one.flipfold.correct && one.ceiling.correct);
  });
  return wrong ? exit_nonconforming : exit_success;
}

}  // namespace flipfold::conformance
