#include "report/changes.hpp"

#include <algorithm>
#include <set>

namespace flipfold::conformance::report {
namespace {

using Kind = Change::Kind;

Kind kind_of(Verdict before, Verdict after) {
  const bool is_unknown = after == Verdict::unsupported || after == Verdict::inconclusive;
  if (is_failure(before)) return is_failure(after) || is_unknown ? Kind::other : Kind::fixed;
  return is_failure(after) || is_unknown ? Kind::broke : Kind::other;
}

/// The labels of machines may change, and so may their systems.
bool is_same_hardware(const Machine& a, const Machine& b) {
  return a.cpu.empty() || b.cpu.empty() || (a.cpu == b.cpu && a.cores == b.cores);
}

/// Of those that match, the one whose machine is most like this.
template <class Part>
const Part* counterpart(const std::vector<Part>& parts, const Machine& machine,
                        const auto& matches) {
  const Part* best = nullptr;
  const auto likeness = [&](const Part& part) {
    return part.origin.machine == machine                   ? 2
           : is_same_hardware(part.origin.machine, machine) ? 1
                                                            : 0;
  };
  for (const Part& part : parts) {
    if (matches(part) && (best == nullptr || likeness(part) > likeness(*best))) best = &part;
  }
  return best;
}

class Finder {
 public:
  Finder(const Collection& baseline, const Options& options)
      : baseline_(baseline), options_(options) {}

  void compare(const Column& column) {
    if (!takes(column.result.target)) return;
    const Column* const old =
        counterpart(baseline_.columns, column.origin.machine,
                    [&](const Column& one) { return one.result.target == column.result.target; });
    if (old == nullptr) return;
    for (const ClauseResult& row : column.result.clauses) {
      const ClauseResult* const was = row_of(old->result, *row.clause);
      if (was != nullptr) met_.insert(was);
      // A failure is charged to the clause that it leans on, which may have had no row before.
      if (was == nullptr ? !is_failure(row.verdict()) : was->verdict() == row.verdict()) continue;
      changes_.list.push_back(
          {was == nullptr ? Kind::broke : kind_of(was->verdict(), row.verdict()),
           title_of(column),
           {row.clause->id, Style::code, row.clause->id},
           false,
           clause_span(*old, was),
           clause_span(column, &row)});
    }
  }

  void compare(const Arena& arena) {
    for (const CaseTimings& timings : arena.cases_timed) {
      for (const Entry& entry : timings.entries) {
        if (entry.role == Role::ceiling || !takes(entry.target)) continue;
        const Arena* const old =
            counterpart(baseline_.arenas, arena.origin.machine, [&](const Arena& one) {
              const CaseTimings* const same =
                  one.device.id == arena.device.id ? one.find(timings.case_line) : nullptr;
              return same != nullptr && same->find(entry.target) != nullptr;
            });
        if (old == nullptr) continue;
        const CaseTimings& was = *old->find(timings.case_line);
        const bool times_compare = is_same_hardware(old->origin.machine, arena.origin.machine);
        compare(title_of(entry.target, arena.libraries.at(entry.target), arena.place), was, timings,
                entry, times_compare);
      }
    }
  }

  Changes finish() {
    changes_.compared = static_cast<int>(met_.size());
    changes_.missing = -changes_.compared;
    for (const Column& column : baseline_.columns)
      changes_.missing +=
          takes(column.result.target) ? static_cast<int>(column.result.clauses.size()) : 0;
    for (const Arena& arena : baseline_.arenas) {
      for (const CaseTimings& timings : arena.cases_timed) {
        for (const Entry& entry : timings.entries)
          changes_.missing += entry.role != Role::ceiling && takes(entry.target) ? 1 : 0;
      }
    }
    for (int kind = static_cast<int>(Change::Kind::other); kind >= 0; --kind)
      put_first(changes_.list, [&](const Change& one) { return one.kind == Change::Kind(kind); });
    return changes_;
  }

 private:
  bool takes(const std::string& target) const {
    return options_.subject.empty() || target == options_.subject;
  }

  void compare(const std::string& title, const CaseTimings& old, const CaseTimings& now,
               const Entry& entry, bool times_compare) {
    const Entry& was = *old.find(entry.target);
    Change change{kind_of(was.verdict, entry.verdict),
                  title,
                  {now.case_line, Style::code},
                  true,
                  time_cell(&was),
                  time_cell(&entry)};
    const bool both_timed = was.is_timed() && entry.is_timed();
    if (both_timed && !times_compare) return;
    met_.insert(&was);
    if (!both_timed) {
      if (was.verdict != entry.verdict) changes_.list.push_back(change);
      return;
    }
    const double ratio = entry.timing.median / was.timing.median;
    if (is_tie(entry.timing, was.timing) || std::max(ratio, 1 / ratio) < 1 + least_change) return;
    const double drift = old.ceiling() != nullptr && now.ceiling() != nullptr
                             ? now.ceiling()->timing.median / old.ceiling()->timing.median
                             : 1;
    if (ratio < 1 && drift / ratio < 1 + least_change) return;
    change.kind = ratio < 1                          ? Kind::faster
                  : ratio / drift < 1 + least_change ? Kind::drifted
                                                     : Kind::slower;
    change.after.second = {ratio_span(ratio, false)};
    changes_.list.push_back(change);
  }

  const Collection& baseline_;
  const Options& options_;
  Changes changes_;
  std::set<const void*> met_;  ///< The baseline's results that have been compared.
};

}  // namespace

int Changes::count(Change::Kind kind) const {
  return static_cast<int>(
      std::count_if(list.begin(), list.end(), [&](const Change& one) { return one.kind == kind; }));
}

Changes find_changes(const Collection& baseline, const Collection& results,
                     const Options& options) {
  Finder finder(baseline, options);
  for (const Column& column : results.columns) finder.compare(column);
  for (const Arena& arena : results.arenas) finder.compare(arena);
  return finder.finish();
}

}  // namespace flipfold::conformance::report
