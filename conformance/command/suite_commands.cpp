// `flipfold devices`, `conform`, `replay` and `parity`.
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "cases/words.hpp"
#include "command/commands.hpp"
#include "command/deadline.hpp"
#include "command/progress.hpp"
#include "core/text.hpp"
#include "files/output_file.hpp"
#include "files/results.hpp"
#include "peers/peers.hpp"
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

/// Refuses a file that cannot be written. Returns whether it can be written again and again, which
/// a pipe or a link to one cannot.
bool check_results_file(const Given& path) {
  if (!path) return false;
  check_writable(*path);
  const std::filesystem::file_status status = std::filesystem::symlink_status(*path);
  return !exists(status) || is_regular_file(status);
}

/// Each device's peers. A note says which are missing, and why.
std::vector<Peer> peers_of(const DeviceTarget& target) {
  if (!target.device().id.starts_with("cuda")) return {};
  try {
    return load_cuda_peers();
  } catch (const Error& error) {
    fmt::print("{}: CUB and Thrust are not timed: {}\n", target.name(), error.what());
    return {};
  }
}

/// An emulated device is refused if it was asked for, and otherwise left out.
std::vector<DeviceTarget> timed_targets(const SuiteArguments& arguments) {
  std::vector<DeviceTarget> targets = open_targets(arguments.targets);
  std::erase_if(targets, [&](const DeviceTarget& target) {
    if (!target.device().emulated) return false;
    const std::string reason = target.name() + " is emulated, and so is never timed";
    if (!arguments.targets.empty()) detail::refuse(reason);
    fmt::print("{}\n", reason);
    return true;
  });
  return targets;
}

}  // namespace

int run_devices() {
  const DeviceList list = Device::list();
  for (const DeviceInfo& device : list.devices) {
    fmt::print(
        "{:10}{} ({}); {} {}{}{}{}\n", device.id, device.name, device.driver, device.compute_units,
        device.id == "cpu"
            ? "threads"
            : fmt::format("compute units; block_size up to {}", device.max_block_size),
        device.has_f64 ? "" : "; no f64", device.has_subnormals ? "" : "; flushes subnormals",
        device.emulated ? "; emulated" : "");
  }
  for (const auto& [back_end, reason] : list.absent) {
    fmt::print("{:10}absent: {}\n", back_end, reason);
  }
  return exit_success;
}

int run_conform(const SuiteArguments& arguments) {
  const std::uint64_t seed = parse_unsigned("--seed", arguments.seed);
  const std::vector<const Clause*> selected = select_clauses(arguments.filters);
  const Deadline deadline(arguments.time_limit);
  const bool as_it_goes = check_results_file(arguments.json);
  std::vector<TargetResult> results;
  for (DeviceTarget& target : open_targets(arguments.targets)) {
    const Progress progress;
    TargetResult& result = results.emplace_back();
    result = conform(target, selected, seed, [&](const TargetResult& so_far, const Clause& next) {
      result = so_far;
      if (as_it_goes) write_results(*arguments.json, results, seed, false);
      progress.show(selected.size() - so_far.unchecked, selected.size(), target.name(), next.id);
      return !deadline.has_passed();
    });
  }
  fmt::print("{}", summarise(results));
  if (arguments.json) write_results(*arguments.json, results, seed, results.back().unchecked == 0);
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
  const Deadline deadline(arguments.time_limit);
  const bool as_it_goes = check_results_file(arguments.json);
  std::vector<DeviceTarget> targets = timed_targets(arguments);
  std::vector<std::vector<Peer>> peers;
  for (const DeviceTarget& target : targets) {
    peers.push_back(peers_of(target));
    if (arguments.sweep && target.device().id == "cpu") {
      fmt::print("{} ignores items_per_thread and block_size, so it has no sweep\n", target.name());
    }
  }

  std::vector<Comparison> comparisons;
  std::optional<std::string> refusal;
  std::size_t done = 0;
  for (; done < lines.size() && !refusal && !deadline.has_passed(); ++done) {
    const Progress progress;
    try {
      const Memory memory = make_memory(parse_case(lines[done]));
      for (std::size_t t = 0; t < targets.size(); ++t) {
        progress.show(done, lines.size(), targets[t].name(), lines[done]);
        comparisons.push_back(compare(targets[t], lines[done], memory, peers[t], arguments.sweep));
      }
    } catch (const Error& error) {
      refusal = fmt::format("case {}: {}", quote(lines[done]), error.what());
    }
    if (as_it_goes && !refusal) write_results(*arguments.json, comparisons, false);
  }

  // What was timed before a case that could not run is still reported.
  fmt::print("{}", summarise(comparisons));
  if (refusal) throw Error(*refusal);
  if (arguments.json) write_results(*arguments.json, comparisons, done == lines.size());
  if (done < lines.size())
    fmt::print("INCOMPLETE: the time limit left {} of {} cases untimed\n", lines.size() - done,
               lines.size());
  const bool wrong =
      std::any_of(comparisons.begin(), comparisons.end(), std::mem_fn(&Comparison::is_wrong));
  return wrong ? exit_nonconforming : exit_success;
}

}  // namespace flipfold::conformance
