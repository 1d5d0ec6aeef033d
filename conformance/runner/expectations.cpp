#include "runner/expectations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cases/words.hpp"
#include "core/reduce_plan.hpp"
#include "core/reverse_plan.hpp"
#include "core/text.hpp"
#include "generators/family.hpp"
#include "runner/selection.hpp"

namespace flipfold::conformance {
namespace {

constexpr std::size_t columns = 5;
constexpr std::array<const char*, columns> column_names{"verdict", "clause", "operator", "type",
                                                        "plan"};

/// All that each column can hold, so that a misspelling is not taken for a failure that has gone.
std::array<std::vector<std::string>, columns> vocabulary() {
  std::array<std::vector<std::string>, columns> words{
      {{"fail", "timeout", "crash"}, {}, {}, {}, {"empty", "invalid"}}};
  for (const Clause& clause : clauses()) words[1].push_back(clause.id);
  for (const auto& op : every_op()) words[2].emplace_back(op_name(op));
  for (const Element type : every_element()) words[3].emplace_back(type_name(type));
  words[4].insert(words[4].end(), detail::move_kind_names.begin(), detail::move_kind_names.end());
  words[4].insert(words[4].end(), detail::reduce_kind_names.begin(),
                  detail::reduce_kind_names.end());
  for (std::string& plan : words[4]) std::replace(plan.begin(), plan.end(), ' ', '_');
  return words;
}

std::array<std::string, columns> words_of(const ClauseResult& row, const Finding& finding) {
  return {std::string(name(finding.verdict)), row.clause->id, finding.op, finding.type,
          finding.plan};
}

std::string as_glob(std::string_view text) {
  std::string glob;
  for (const char c : text)
    glob += std::string_view("*?[\\#\r\n").find(c) == std::string_view::npos ? c : '?';
  return glob;
}

}  // namespace

Expectations::Expectations(std::string_view name, std::string_view text) {
  const auto known = vocabulary();
  for (const auto& [number, line] : content_lines(text)) {
    const std::string place = fmt::format("{}:{}", name, number);
    const auto words = split(line, " \t");
    if (words[0] == "format") {
      if (words.size() != 2 || words[1] != "1")
        detail::refuse(place, ": this flipfold reads expectations of format 1");
      continue;
    }
    if (words.size() < columns) {
      detail::refuse(place,
                     ": a line is VERDICT CLAUSE OPERATOR TYPE PLAN [TARGET], as in 'fail "
                     "reduce.arg argmax f32 *'");
    }
    std::vector<std::string> globs(words.begin(), words.begin() + columns);
    for (std::size_t i = 0; i < columns; ++i) {
      if (std::none_of(known[i].begin(), known[i].end(),
                       [&](const std::string& word) { return matches_glob(globs[i], word); })) {
        detail::refuse(place, ": ", quote(globs[i]), " matches no ", column_names[i], ", such as ",
                       known[i].front());
      }
    }
    globs.emplace_back(words.size() == columns ? "*"
                                               : line.substr(words[columns].data() - line.data()));
    lines_.push_back({fmt::format("{}: {}", place, line), globs});
  }
}

void Expectations::apply(TargetResult& result, bool whole) const {
  for (const Line& line : lines_) {
    if (!matches_glob(line.globs.back(), result.target)) continue;
    bool met = false;
    for (ClauseResult& row : result.clauses) {
      for (Finding& finding : row.findings) {
        const auto words = words_of(row, finding);
        if (is_failure(finding.verdict) &&
            std::equal(line.globs.begin(), line.globs.end() - 1, words.begin(), matches_glob)) {
          finding.expected = met = true;
        }
      }
    }
    if (!met && whole && result.unchecked == 0) result.unexpected_passes.push_back(line.place);
  }
}

std::string expectations_of(const std::vector<TargetResult>& results) {
  std::string text = "format 1\n# VERDICT CLAUSE OPERATOR TYPE PLAN TARGET\n";
  for (const TargetResult& result : results) {
    for (const ClauseResult& row : result.clauses) {
      for (const Finding& finding : row.findings) {
        if (!is_failure(finding.verdict)) continue;
        text += fmt::format("{} {}  # {}\n", fmt::join(words_of(row, finding), " "),
                            as_glob(result.target), finding.shrunk);
      }
    }
  }
  return text;
}

}  // namespace flipfold::conformance
