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

/// An `exec:` target's name can be as long as a line.
std::string heading(const TargetResult& result) {
  return result.target.size() <= 30 ? result.target
                                    : "..." + result.target.substr(result.target.size() - 27);
}

std::size_t column_width(const TargetResult& result) {
  return std::max<std::size_t>(heading(result).size(), 17) + 2;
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
    return row.passed == row.cases ? fmt::format("pass {}", row.passed)
                                   : fmt::format("pass {} of {}", row.passed, row.cases);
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

std::string totals(const TargetResult& result) {
  std::array<int, verdict_names.size()> verdicts{};
  int cases = 0;
  for (const ClauseResult& row : result.clauses) {
    ++verdicts[static_cast<std::size_t>(std::min(row.verdict(), Verdict::fail))];
    cases += row.passed;
  }
  std::string outcome = result.has_unexpected_failure() ? "does not conform"
                        : result.conforms()             ? "conforms"
                                                        : "has only known failures";
  if (!result.checked_anything()) outcome = "had NOTHING CHECKED";
  if (result.unchecked != 0) {
    outcome = fmt::format("{}is INCOMPLETE, with {} clauses not finished",
                          result.conforms() ? "" : outcome + ", and ", result.unchecked);
  }
  return fmt::format(
      "{} ({}, {}) {}: {} pass, {} unsupported, {} differ, {} fail; {} cases passed\n",
      result.target, result.device.name, result.device.driver, outcome, verdicts[0], verdicts[1],
      verdicts[2], verdicts[3], cases);
}

}  // namespace

std::string describe(const ClauseResult& row, const TargetResult& result,
                     const std::string& replay_options) {
  const Finding& shown = *row.foremost();
  std::string text =
      fmt::format("{}: {} on {} ({}:{})\n  {}\n  {}\n", name(shown.verdict), row.clause->id,
                  result.target, row.clause->file, row.clause->line, shown.shrunk, shown.detail);
  text += indented_log(shown.log);
  text += fmt::format("  {}{}\n", replay_command(shown.shrunk, result.invocation), replay_options);
  std::set<std::string> ops;
  std::set<std::string> types;
  int kinds = 0;
  for (const Finding& finding : row.findings) {
    if (is_failure(finding.verdict) != is_failure(shown.verdict) ||
        finding.expected != shown.expected)
      continue;
    ops.insert(finding.op);
    types.insert(finding.type);
    ++kinds;
  }
  if (kinds > 1)
    text += fmt::format("  seen in {} kinds of case, with {} of {}\n", kinds, fmt::join(ops, " "),
                        fmt::join(types, " "));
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

std::string summarise(const std::vector<TargetResult>& results, const std::string& replay_options) {
  std::string text = table(results);
  // The failures come last, where they are seen.
  for (const bool failures : {false, true}) {
    for (const TargetResult& result : results) {
      for (const ClauseResult& row : result.clauses) {
        const Finding* const shown = row.foremost();
        if (shown != nullptr && !shown->expected && is_failure(shown->verdict) == failures) {
          text += "\n" + describe(row, result, replay_options);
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
    text += totals(result);
  }
  return text;
}

std::string replay_command(const std::string& case_line, const std::string& target) {
  return fmt::format("flipfold replay {} --target {}", for_a_shell(case_line), for_a_shell(target));
}

}  // namespace flipfold::conformance
