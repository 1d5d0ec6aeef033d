#include "probe/probe_result.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cases/words.hpp"
#include "runner/summary.hpp"

namespace flipfold::conformance {
namespace {

std::string cell(std::optional<bool> answer) { return !answer ? "?" : *answer ? "yes" : "no"; }
std::string cell(std::optional<std::int64_t> number) {
  return number ? std::to_string(*number) : "?";
}

/// On one line, however it was typed.
std::string title_of(const ProbeResult& result) {
  return fmt::format("{}", fmt::join(split(result.case_line, " \t\r\n"), " "));
}

}  // namespace

std::array<std::string, probe_columns.size()> probe_cells(const ProbeResult& result) {
  return {cell(result.repeatable),
          cell(result.batch_invariant) +
              (result.first_batch ? ", from " + cell(result.first_batch) : ""),
          cell(result.layout_invariant), cell(result.accumulator_bits), cell(result.longest_chain)};
}

std::string replay_lines(const Difference& difference, const std::string& invocation) {
  std::vector<std::string> lines;
  for (const auto& [case_line, output, value] : difference) {
    // A file from elsewhere must not be able to end the comment.
    lines.push_back(fmt::format("{} --show {}  # {}", replay_command(case_line, invocation), output,
                                fmt::join(split(value, "\r\n"), " ")));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string summarise(const ProbedTarget& target) {
  std::size_t width = 4;
  for (const ProbeResult& result : target.results) width = std::max(width, title_of(result).size());
  const auto row = [&](const std::string& first, const auto& cells) {
    std::string line = fmt::format("  {:{}}", first, width);
    for (std::size_t i = 0; i < cells.size(); ++i)
      line += fmt::format("  {:>{}}", cells[i], std::string_view(probe_columns[i]).size());
    return line + "\n";
  };
  std::string text =
      fmt::format("{}: {} {} on {}{}\n", target.name, target.library.name, target.library.version,
                  target.device.id, target.device.emulated ? ", emulated" : "");
  text += row("Case", probe_columns);
  for (const ProbeResult& result : target.results)
    text += row(title_of(result), probe_cells(result));
  for (const ProbeResult& result : target.results) {
    if (!result.replays.empty() || !result.notes.empty()) text += "\n  " + title_of(result) + "\n";
    for (const auto& [field, difference] : result.replays) {
      const std::string lines = replay_lines(difference, target.invocation);
      text +=
          fmt::format("    not {}:\n      {}\n", field, fmt::join(split(lines, "\n"), "\n      "));
    }
    for (const std::string& note : result.notes) text += "    " + note + "\n";
  }
  return text;
}

}  // namespace flipfold::conformance
