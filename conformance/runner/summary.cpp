#include "runner/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace flipfold::conformance {
namespace {

constexpr int clause_width = 26;

std::size_t column_width(const TargetResult& result) {
  return std::max<std::size_t>(result.target.size(), 14) + 2;
}

std::string cell(const TargetResult& result, const Clause& clause) {
  for (const ClauseResult& row : result.clauses) {
    if (row.clause != &clause) continue;
    if (row.verdict == Verdict::fail) return "FAIL";
    if (row.verdict != Verdict::pass) return std::string(name(row.verdict));
    return row.unsupported == 0
               ? fmt::format("pass {}", row.passed)
               : fmt::format("pass {} of {}", row.passed, row.passed + row.unsupported);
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
  std::string text = line("clause", [](const TargetResult& result) { return result.target; });
  for (const Clause& clause : clauses()) {
    text += line(clause.id, [&](const TargetResult& result) { return cell(result, clause); });
  }
  return text;
}

std::string details(const TargetResult& result) {
  std::string text;
  for (const ClauseResult& row : result.clauses) {
    if (row.verdict == Verdict::pass) continue;
    text += fmt::format("\n{}: {} on {} ({}:{})\n  {}\n", name(row.verdict), row.clause->id,
                        result.target, row.clause->file, row.clause->line, row.detail);
    if (!row.case_line.empty()) text += "  " + replay_command(row.case_line, result.target) + "\n";
  }
  return text;
}

std::string totals(const TargetResult& result) {
  std::array<int, 4> verdicts{};
  int cases = 0;
  for (const ClauseResult& row : result.clauses) {
    ++verdicts[static_cast<std::size_t>(row.verdict)];
    cases += row.passed;
  }
  std::string outcome = result.conforms() ? "conforms" : "does not conform";
  if (result.conforms() && result.unchecked != 0) {
    outcome = fmt::format("is INCOMPLETE, with {} clauses not checked", result.unchecked);
  }
  return fmt::format("{} ({}) {}: {} pass, {} unsupported, {} differ, {} fail; {} cases passed\n",
                     result.target, result.device.name, outcome, verdicts[0], verdicts[1],
                     verdicts[2], verdicts[3], cases);
}

}  // namespace

std::string summarise(const std::vector<TargetResult>& results) {
  std::string text = table(results);
  for (const TargetResult& result : results) text += details(result);
  text += "\n";
  for (const TargetResult& result : results) text += totals(result);
  return text;
}

std::string replay_command(const std::string& case_line, const std::string& target) {
  return fmt::format("flipfold replay '{}' --target '{}'", case_line, target);
}

}  // namespace flipfold::conformance
