#include "runner/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "judge/diagnosis.hpp"

namespace flipfold::conformance {

void Finding::describe_shrunk(const Case& c) {
  elements = element_count(c.shape);
  outline = fmt::format("{} {} {} {}", op_name(c.op), type_name(c.element), path_kind(c),
                        elements <= 16     ? "small"
                        : elements <= 4096 ? "medium"
                                           : "large");
}

bool Finding::precedes(const Finding& other) const {
  const auto rank = [](const Finding& one) {
    return std::tuple(one.expected || !is_failure(one.verdict), -static_cast<int>(one.verdict),
                      one.elements, one.shrunk.size(), std::string_view(one.shrunk),
                      std::string_view(one.found));
  };
  return rank(*this) < rank(other);
}

Verdict ClauseResult::verdict() const {
  if (!findings.empty()) return findings.back().verdict;
  if (tally.judged + tally.not_judged == 0) return Verdict::unsupported;
  const bool is_barely_tried = tally.judged < few_judged && (tally.not_judged > tally.judged ||
                                                             tally.undeclared > 10 * tally.judged);
  if (is_barely_tried || tally.declined > tally.judged) return Verdict::inconclusive;
  // Its cases may all have failed for faults that are other clauses'.
  return tally.passed > 0 ? Verdict::pass : Verdict::unsupported;
}

std::vector<const Finding*> ClauseResult::faults() const {
  std::vector<const Finding*> all;
  all.reserve(findings.size());
  for (const Finding& finding : findings) all.push_back(&finding);
  std::sort(all.begin(), all.end(),
            [](const Finding* a, const Finding* b) { return a->precedes(*b); });
  std::vector<const Finding*> firsts;
  std::vector<const Finding*> others;
  for (auto one = all.begin(); one != all.end(); ++one) {
    const auto is_after = [&](const auto& is_alike) {
      return std::any_of(all.begin(), one, is_alike);
    };
    if (is_after([&](const Finding* other) { return other->fault() == (*one)->fault(); })) continue;
    (is_after([&](const Finding* other) { return other->op == (*one)->op; }) ? others : firsts)
        .push_back(*one);
  }
  firsts.insert(firsts.end(), others.begin(), others.end());
  return firsts;
}

const Finding* ClauseResult::foremost() const {
  const auto first =
      std::min_element(findings.begin(), findings.end(), std::mem_fn(&Finding::precedes));
  return first == findings.end() ? nullptr : &*first;
}

void ClauseResult::add(const Finding& finding) {
  const auto place = std::find_if(findings.begin(), findings.end(),
                                  [&](const Finding& one) { return one.kind() >= finding.kind(); });
  if (place == findings.end() || place->kind() != finding.kind()) {
    findings.insert(place, finding);
  } else if (finding.precedes(*place)) {
    *place = finding;
  }
}

ClauseResult& TargetResult::row(const Clause& clause) {
  const auto place = std::find_if(clauses.begin(), clauses.end(),
                                  [&](const ClauseResult& one) { return one.clause >= &clause; });
  return place != clauses.end() && place->clause == &clause ? *place
                                                            : *clauses.insert(place, {&clause});
}

void TargetResult::add(const TargetResult& other) {
  for (const ClauseResult& theirs : other.clauses) {
    ClauseResult& ours = row(*theirs.clause);
    ours.tally += theirs.tally;
    for (const Finding& finding : theirs.findings) ours.add(finding);
  }
  unchecked += other.unchecked;
  notes.insert(notes.end(), other.notes.begin(), other.notes.end());
  std::sort(notes.begin(), notes.end());
  notes.erase(std::unique(notes.begin(), notes.end()), notes.end());
  for (const auto& [cell, coverage] : other.cells) {
    cells[cell].tally += coverage.tally;
    cells[cell].is_required |= coverage.is_required;
  }
  note_declined(other.reason_for_declining);
  users_cases_not_run.insert(other.users_cases_not_run.begin(), other.users_cases_not_run.end());
}

// The least is kept, so that the order of the parts does not matter.
void TargetResult::note_declined(const std::string& reason) {
  if (!reason.empty() && (reason_for_declining.empty() || reason < reason_for_declining))
    reason_for_declining = reason;
}

Tally TargetResult::total() const {
  Tally all;
  for (const ClauseResult& one : clauses) all += one.tally;
  return all;
}

std::map<std::pair<std::string, std::string>, Tally> TargetResult::by_op_and_type() const {
  std::map<std::pair<std::string, std::string>, Tally> tallies;
  for (const auto& [cell, coverage] : cells) tallies[{cell.op, cell.type}] += coverage.tally;
  return tallies;
}

int TargetResult::count(Verdict verdict) const {
  return static_cast<int>(std::count_if(
      clauses.begin(), clauses.end(),
      [&](const ClauseResult& one) { return std::min(one.verdict(), Verdict::fail) == verdict; }));
}

std::vector<std::string> TargetResult::names_in_cells(std::string CellName::* member) const {
  std::vector<std::string> names;
  for (const std::string_view word : Support::words_of(member == &CellName::op ? "ops" : "types")) {
    if (std::any_of(cells.begin(), cells.end(),
                    [&](const auto& one) { return one.first.*member == word; }))
      names.emplace_back(word);
  }
  return names;
}

bool TargetResult::conforms() const {
  return std::none_of(clauses.begin(), clauses.end(),
                      [](const ClauseResult& one) { return is_failure(one.verdict()); });
}

bool TargetResult::has_unexpected_failure() const {
  return std::any_of(clauses.begin(), clauses.end(), [](const ClauseResult& one) {
    return is_failure(one.verdict()) && is_failure(one.foremost()->verdict) &&
           !one.foremost()->expected;
  });
}

bool TargetResult::checked_anything() const {
  return std::any_of(clauses.begin(), clauses.end(),
                     [](const ClauseResult& one) { return one.verdict() != Verdict::unsupported; });
}

}  // namespace flipfold::conformance
