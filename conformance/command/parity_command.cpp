// `flipfold parity`.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "cases/words.hpp"
#include "command/progress.hpp"
#include "command/run_options.hpp"
#include "core/text.hpp"
#include "files/results.hpp"
#include "files/text_file.hpp"
#include "workers/catalogue.hpp"
#include "workers/interrupt.hpp"

namespace flipfold::conformance {
namespace {

using Targets = std::vector<std::unique_ptr<WorkerTarget>>;

std::vector<std::string> case_lines(const SuiteArguments& arguments) {
  std::vector<std::string> lines = arguments.cases;
  for (const std::string& line : lines) parse_case(line);
  if (const Given& path = arguments.cases_file) {
    for (std::string& line : read_case_lines(*path, read_text(*path)))
      lines.push_back(std::move(line));
  }
  return lines.empty() ? default_case_lines() : lines;
}

/// Those that were asked for, with CUB and Thrust beside each CUDA device. An emulated one is
/// refused if it was asked for, and otherwise left out.
Targets timed_targets(const SuiteArguments& arguments) {
  WorkerOptions options = worker_options(arguments);
  options.disk_cache = true;
  Targets targets = open_targets(arguments.targets, options);
  std::erase_if(targets, [&](const auto& target) {
    if (!target->device().emulated) return false;
    const std::string reason = target->name() + " is emulated, and so is never timed";
    if (!arguments.targets.empty()) detail::refuse(reason);
    fmt::print("{}\n", reason);
    return true;
  });
  for (std::size_t t = 0, asked = targets.size(); t < asked; ++t) {
    const std::string id = targets[t]->device().id;
    if (!is_device(targets[t]->name()) || !id.starts_with("cuda")) continue;
    for (const std::string peer : {"cub", "thrust"}) {
      const auto is_it = [&](const auto& one) {
        return one->declaration().library == peer && one->device().id == id;
      };
      try {
        if (std::none_of(targets.begin(), targets.end(), is_it))
          targets.push_back(
              open_target(id == "cuda:0" ? peer : fmt::format("{}@{}", peer, id), options));
      } catch (const DeviceNotFound& error) {
        fmt::print("{}\n", error.what());
      }
    }
  }
  return targets;
}

/// An adapter competes with the targets that name the same device.
std::vector<Field> fields_of(const Targets& targets) {
  std::vector<Field> fields;
  for (const auto& target : targets) {
    if (is_device(target->name())) fields.push_back({target.get(), {}});
  }
  for (const auto& target : targets) {
    if (is_device(target->name())) continue;
    const auto field = std::find_if(fields.begin(), fields.end(), [&](const Field& one) {
      return (one.flipfold != nullptr ? one.flipfold : one.peers.front())->device().id ==
             target->device().id;
    });
    (field != fields.end() ? *field : fields.emplace_back()).peers.push_back(target.get());
  }
  return fields;
}

}  // namespace

int run_parity(const SuiteArguments& arguments) {
  const std::vector<std::string> lines = case_lines(arguments);
  const Deadline deadline(arguments.time_limit);
  const bool as_it_goes = check_results_file(arguments.json);
  catch_interrupts();
  const Targets targets = timed_targets(arguments);
  const std::vector<Field> fields = fields_of(targets);
  for (const Field& field : fields) {
    if (arguments.sweep && field.flipfold != nullptr && field.flipfold->device().id == "cpu") {
      fmt::print("{} ignores items_per_thread and block_size, so it has no sweep\n",
                 field.flipfold->name());
    }
  }

  std::vector<Comparison> comparisons;
  std::optional<std::string> refusal;
  std::size_t done = 0;
  try {
    for (; done < lines.size() && !deadline.has_passed(); ++done) {
      const Progress progress;
      const Memory memory = make_memory(parse_case(lines[done]));
      for (const Field& field : fields) {
        progress.show(done, lines.size(),
                      (field.flipfold != nullptr ? field.flipfold : field.peers.front())->name(),
                      lines[done]);
        comparisons.push_back(compare(field, lines[done], memory, arguments.sweep));
      }
      if (as_it_goes) write_results(*arguments.json, comparisons, false);
    }
  } catch (const Error& error) {
    refusal = fmt::format("case {}: {}", quote(lines[done]), error.what());
  } catch (const Interrupted&) {
    refusal.reset();
  }

  // What was timed before a case that could not run is still reported.
  fmt::print("{}", summarise(comparisons));
  if (refusal) throw Error(*refusal);
  if (arguments.json) write_results(*arguments.json, comparisons, done == lines.size());
  if (done < lines.size())
    fmt::print("INCOMPLETE: {} of {} cases were not timed\n", lines.size() - done, lines.size());
  if (is_interrupted()) return exit_interrupted;
  if (std::any_of(comparisons.begin(), comparisons.end(), std::mem_fn(&Comparison::is_wrong)))
    return exit_nonconforming;
  if (done < lines.size()) detail::refuse("the run is incomplete");
  return exit_success;
}

}  // namespace flipfold::conformance
