#include "runner/result.hpp"

#include <algorithm>
#include <functional>

namespace flipfold::conformance {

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
  return passed > 0 ? Verdict::pass : Verdict::unsupported;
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
    ours.cases += theirs.cases;
    ours.passed += theirs.passed;
    ours.unsupported += theirs.unsupported;
    for (const Finding& finding : theirs.findings) ours.add(finding);
  }
  unchecked += other.unchecked;
  notes.insert(notes.end(), other.notes.begin(), other.notes.end());
  std::sort(notes.begin(), notes.end());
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
