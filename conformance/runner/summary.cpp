#include "runner/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "cases/words.hpp"

namespace flipfold::conformance {
namespace {

constexpr int clause_width = 26;
constexpr std::size_t log_lines = 15;
constexpr std::size_t most_faults = 16;

/// An `exec:` target's name can be as long as a line.
std::string heading(const TargetResult& result) {
  return result.target.size() <= 30 ? result.target
                                    : "..." + result.target.substr(result.target.size() - 27);
}

std::size_t column_width(const TargetResult& result) {
  return std::max<std::size_t>(heading(result).size(), 19) + 2;
}

std::string cell(const TargetResult& result, const Clause& clause) {
  for (const ClauseResult& row : result.clauses) {
    if (row.clause != &clause) continue;
    std::string text(name(row.verdict()));
    if (is_failure(row.verdict())) {
      if (row.foremost()->expected || !is_failure(row.foremost()->verdict))
        return text + " (known)";
      for (char& c : text) c = static_cast<char>(std::toupper(c));
    }
    if (row.verdict() != Verdict::pass) return text;
    const Tally& tally = row.tally;
    return tally.passed == tally.cases()
               ? fmt::format("pass {}", tally.passed)
               : fmt::format("pass {} of {}", tally.passed, tally.cases());
  }
  return "";
}

std::string table(const std::vector<TargetResult>& results) {
  const auto line = [&](const std::string& head, const auto& text_of) {
    std::string text = fmt::format("{:{}}", head, clause_width);
    for (const TargetResult& result : results) {
      text += fmt::format("{:{}}", text_of(result), column_width(result));
    }
    text.erase(text.find_last_not_of(' ') + 1);
    return text.size() > head.size() ? text + "\n" : "";
  };
  std::string text = line("clause", heading);
  for (const Clause& clause : clauses()) {
    text += line(clause.id, [&](const TargetResult& result) { return cell(result, clause); });
  }
  return text;
}

std::string coverage(const TargetResult& result) {
  std::string text;
  if (!result.cells.empty()) {
    const std::vector<std::string> types = result.names_in_cells(&CellName::type);
    const auto tallies = result.by_op_and_type();
    text = fmt::format("\nCases judged on {}:\n{:7} {:>5}\n", result.target, "",
                       fmt::join(types, " "));
    for (const std::string& op : result.names_in_cells(&CellName::op)) {
      text += fmt::format("{:7}", op);
      for (const std::string& type : types) {
        const auto found = tallies.find({op, type});
        text += fmt::format(" {:>5}",
                            found == tallies.end() ? "-" : std::to_string(found->second.judged));
      }
      text += "\n";
    }
  }
  if (!result.undeclared.empty()) {
    text += fmt::format("\nNot declared by {}, and so not checked:\n", result.target);
    for (const auto& [key, words] : result.undeclared)
      text += fmt::format("  {}: {}\n", key, fmt::join(words, " "));
  }
  return text;
}

std::string outcome_of(const TargetResult& result, const ConformanceRun& run) {
  if (result.unchecked != 0) {
    const char* const so_far = result.has_unexpected_failure() ? "does not conform, and " : "";
    return fmt::format("{}is INCOMPLETE, with {} parts not finished", so_far, result.unchecked);
  }
  if (result.has_unexpected_failure()) return "does not conform";
  if (!result.checked_anything()) return "had NOTHING CHECKED";
  if (!doubts_about(result, run.scope()).empty()) return "is INCONCLUSIVE";
  if (!result.conforms()) return "has only known failures";
  if (run.level == Level::quick) return "passes this smoke test";
  return run.is_whole() ? "conforms" : "conforms in what was selected";
}

std::string totals(const TargetResult& result, const ConformanceRun& run) {
  const Tally all = result.total();
  const int thin = result.count(Verdict::inconclusive);
  return fmt::format(
      "{} ({}, {}) {}: {} pass, {}{} unsupported, {} differ, {} fail; {} cases passed of {} "
      "judged, {} not judged, {} not run\n",
      result.target, result.device.name, result.device.driver, outcome_of(result, run),
      result.count(Verdict::pass), thin == 0 ? "" : fmt::format("{} inconclusive, ", thin),
      result.count(Verdict::unsupported), result.count(Verdict::differs),
      result.count(Verdict::fail), all.passed, all.judged, all.not_judged, all.not_run);
}

}  // namespace

std::vector<const Finding*> faults_to_show(const ClauseResult& row) {
  std::vector<const Finding*> faults = row.faults();
  if (faults.empty()) return faults;
  const Finding* const first = faults.front();
  // A difference is declared, and one case shows it.
  if (!is_failure(first->verdict)) return {first};
  std::erase_if(faults, [&](const Finding* one) {
    return !is_failure(one->verdict) || one->expected != first->expected;
  });
  return faults;
}

std::string describe(Recurrence recurrence) {
  if (recurrence == Recurrence::always) return "";
  return recurrence == Recurrence::stateful
             ? "stateful: it passes in a fresh worker, and fails after the calls in its replay line"
             : "flaky: it passes in a fresh worker, even after the same earlier calls";
}

std::string describe(const Undeclared& undeclared) {
  std::vector<std::string> lists;
  for (const auto& [key, words] : undeclared)
    lists.push_back(fmt::format("{}: {}", key, fmt::join(words, " ")));
  return fmt::format("{}", fmt::join(lists, "; "));
}

std::string describe(const ClauseResult& row, const TargetResult& result,
                     const std::string& replay_options) {
  const std::vector<const Finding*> faults = faults_to_show(row);
  std::string text;
  for (const Finding* const shown : std::span(faults).first(std::min(faults.size(), most_faults))) {
    text += fmt::format("{}{}: {} on {} ({}:{})\n  {}\n  {}\n", text.empty() ? "" : "\n",
                        name(shown->verdict), row.clause->id, result.target, row.clause->file,
                        row.clause->line, shown->shrunk, shown->detail);
    if (shown->recurrence != Recurrence::always)
      text += fmt::format("  {}\n", describe(shown->recurrence));
    text += indented_log(shown->log);
    text += fmt::format("  {}{}\n", replay_command(*shown, result.invocation), replay_options);
    std::set<std::string> ops;
    std::set<std::string> types;
    for (const Finding& finding : row.findings) {
      if (is_failure(shown->verdict) ? finding.fault() != shown->fault()
                                     : finding.verdict != shown->verdict)
        continue;
      ops.insert(finding.op);
      types.insert(finding.type);
    }
    if (ops.size() + types.size() > 2)
      text += fmt::format("  seen with {} of {}\n", fmt::join(ops, " "), fmt::join(types, " "));
  }
  if (faults.size() > most_faults)
    text += fmt::format("  {} more faults of {} are in the results of --json\n",
                        faults.size() - most_faults, row.clause->id);
  return text;
}

std::string indented_log(const std::string& log) {
  const auto lines = split(log, "\r\n");
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    // A compiler says the most at the start, and a traceback at the end.
    if (i < log_lines || i + log_lines >= lines.size())
      text += fmt::format("  | {:.200}\n", lines[i]);
    if (i == log_lines && i + log_lines < lines.size()) text += "  | ...\n";
  }
  return text;
}

std::string summarise(const ConformanceRun& run) {
  const std::vector<TargetResult>& results = run.targets;
  std::string text = table(results);
  for (const TargetResult& result : results) text += coverage(result);
  // The failures come last, where they are seen.
  for (const bool failures : {false, true}) {
    for (const TargetResult& result : results) {
      for (const ClauseResult& row : result.clauses) {
        const Finding* const shown = row.foremost();
        if (shown != nullptr && !shown->expected && is_failure(shown->verdict) == failures) {
          text += "\n" + describe(row, result, run.replay_options);
        }
      }
    }
  }
  text += "\n";
  for (const TargetResult& result : results) {
    for (const std::string& note : result.notes)
      text += fmt::format("{}: {}\n", result.target, note);
    for (const std::string& line : result.unexpected_passes)
      text += fmt::format("{}: UNEXPECTED PASS: {}\n", result.target, line);
    for (const std::string& doubt : doubts_about(result, run.scope()))
      text += fmt::format("{}: inconclusive: {}\n", result.target, doubt);
    text += totals(result, run);
  }
  for (const auto& [target, reason] : run.absent)
    text += fmt::format("{} was NOT RUN: {}\n", target, reason);
  if (run.level == Level::quick)
    text +=
        "This was a smoke test. It has no large arrays, and does not show that a target "
        "conforms.\n";
  return text;
}

std::string replay_command(const std::string& case_line, const std::string& target) {
  return fmt::format("flipfold replay {} --target {}", for_a_shell(case_line), for_a_shell(target));
}

std::string replay_command(const Finding& finding, const std::string& target) {
  std::string command = replay_command(finding.shrunk, target);
  for (const std::string& line : finding.earlier_calls) command += " --after " + for_a_shell(line);
  return command;
}

}  // namespace flipfold::conformance
