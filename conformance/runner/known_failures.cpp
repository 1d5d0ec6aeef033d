#include "runner/known_failures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cases/printable.hpp"
#include "cases/words.hpp"
#include "core/reduce_plan.hpp"
#include "core/reverse_plan.hpp"
#include "core/text.hpp"
#include "runner/selection.hpp"

namespace flipfold::conformance {
namespace {

constexpr std::size_t columns = 5;

/// All that each column can hold, so that a misspelling is not taken for a failure that has gone.
std::array<std::vector<std::string>, columns> vocabulary(bool names_plans) {
  std::array<std::vector<std::string>, columns> words{{{"fail", "timeout", "crash"}}};
  const auto add = [&](std::size_t column, const auto& names) {
    words[column].insert(words[column].end(), names.begin(), names.end());
  };
  for (const Clause& clause : clauses()) words[1].push_back(clause.id);
  add(2, Support::words_of("ops"));
  add(3, Support::words_of("types"));
  if (names_plans) {
    add(4, detail::move_kind_names);
    add(4, detail::reduce_kind_names);
    for (std::string& plan : words[4]) std::replace(plan.begin(), plan.end(), ' ', '_');
  } else {
    add(4, path_names);
  }
  add(4, std::array{"empty", "invalid", "custom", "group"});
  return words;
}

std::array<std::string, columns> words_of(const ClauseResult& row, const Finding& finding,
                                          bool names_plans) {
  return {std::string(name(finding.verdict)), row.clause->id, finding.op, finding.type,
          names_plans ? finding.plan : finding.path};
}

std::string as_glob(std::string_view text) {
  std::string glob;
  for (const char c : text)
    glob += std::string_view("*?[\\#\r\n").find(c) == std::string_view::npos ? c : '?';
  return glob;
}

}  // namespace

KnownFailures::KnownFailures(std::string_view name, std::string_view text) {
  bool names_plans = true;
  auto known = vocabulary(names_plans);
  for (const auto& [number, line] : content_lines(text)) {
    const std::string place = fmt::format("{}:{}", name, number);
    const auto words = split(line, " \t");
    // Only a target's name is free text.
    for (const std::string_view word : std::span(words).first(std::min(words.size(), columns))) {
      if (const std::string odd = find_look_alike(word); !odd.empty())
        detail::refuse(place, ": the line has ", odd, "; retype it with plain spaces");
    }
    if (words[0] == "format") {
      if (words.size() != 2 || (words[1] != "1" && words[1] != "2"))
        detail::refuse(place, ": this flipfold reads expectations of formats 1 and 2");
      names_plans = words[1] == "1";
      known = vocabulary(names_plans);
      continue;
    }
    if (words.size() < columns) {
      detail::refuse(place,
                     ": a line is VERDICT CLAUSE OPERATOR TYPE PATH [TARGET], as in 'fail "
                     "reduce.arg argmax f32 *'");
    }
    const std::array column_names{"verdict", "clause", "operator", "type",
                                  names_plans ? "plan of format 1" : "path"};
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
    lines_.push_back({fmt::format("{}: {}", place, line), globs, names_plans});
  }
}

void KnownFailures::apply(TargetResult& result, bool whole) const {
  for (const Line& line : lines_) {
    if (!matches_glob(line.globs.back(), result.target)) continue;
    bool met = false;
    for (ClauseResult& row : result.clauses) {
      for (Finding& finding : row.findings) {
        const auto words = words_of(row, finding, line.names_plans);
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
  std::string text = "format 2\n# VERDICT CLAUSE OPERATOR TYPE PATH TARGET\n";
  for (const TargetResult& result : results) {
    for (const ClauseResult& row : result.clauses) {
      std::set<std::string> written;
      for (const Finding& finding : row.findings) {
        const std::string words = fmt::format("{}", fmt::join(words_of(row, finding, false), " "));
        if (is_failure(finding.verdict) && written.insert(words).second)
          text += fmt::format("{} {}  # {}\n", words, as_glob(result.target), finding.shrunk);
      }
    }
  }
  return text;
}

}  // namespace flipfold::conformance
