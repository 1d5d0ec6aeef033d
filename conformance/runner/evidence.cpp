#include "runner/evidence.hpp"

#include <fmt/format.h>

#include "cases/words.hpp"

namespace flipfold::conformance {
namespace {

/// The first few of a list that may be long.
std::string some_of(const std::vector<std::string>& all) {
  constexpr std::size_t most = 4;
  const std::string rest = all.size() > most ? fmt::format(", and {} more", all.size() - most) : "";
  return fmt::format("{}{}", fmt::join(all.begin(), all.begin() + std::min(most, all.size()), ", "),
                     rest);
}

}  // namespace

std::vector<std::string> doubts_about(const TargetResult& result, Scope scope) {
  std::vector<std::string> doubts;
  const Tally all = result.total();
  Tally valid;
  std::vector<std::string> thin_cells;
  for (const auto& [cell, coverage] : result.cells) {
    const Tally& tally = coverage.tally;
    valid += tally;
    if (!coverage.is_inconclusive()) continue;
    thin_cells.push_back(fmt::format(
        "{} ({} judged{})", to_string(cell), tally.judged,
        tally.declined == 0 ? "" : fmt::format(", {} could not be made", tally.declined)));
  }
  const bool mostly_declined = valid.declined > valid.judged;
  if (mostly_declined || (scope == Scope::whole && all.declined > 0 && !thin_cells.empty())) {
    doubts.push_back(fmt::format("{} of {} declared calls could not be made: the target said {}",
                                 all.declined, all.declined + all.judged + all.not_judged,
                                 quote(result.reason_for_declining)));
  }
  if (!result.users_cases_not_run.empty()) {
    std::vector<std::string> lines;
    lines.reserve(result.users_cases_not_run.size());
    for (const std::string& line : result.users_cases_not_run) lines.push_back(quote(line));
    doubts.push_back("it does not declare, or could not run, " + some_of(lines));
  }
  if (scope == Scope::sample) return doubts;

  std::vector<std::string> thin_clauses;
  for (const ClauseResult& row : result.clauses) {
    if (row.verdict() == Verdict::inconclusive)
      thin_clauses.push_back(
          fmt::format("{} ({} of {} judged)", row.clause->id, row.tally.judged, row.tally.cases()));
  }
  if (!thin_clauses.empty())
    doubts.push_back("too few cases were judged for " + some_of(thin_clauses));
  if (!thin_cells.empty())
    doubts.push_back("too few cases, or too few large ones, were judged for " +
                     some_of(thin_cells));
  return doubts;
}

}  // namespace flipfold::conformance
