#include "runner/conform.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "cases/values.hpp"
#include "cases/words.hpp"
#include "clauses/checks.hpp"
#include "core/text.hpp"
#include "generators/search.hpp"

namespace flipfold::conformance {
namespace {

/// A clause's cases do not depend on which other clauses are run.
std::uint64_t clause_seed(std::uint64_t seed, std::string_view id) {
  for (const unsigned char c : id) seed = random_word(seed, c);
  return seed;
}

Search search_for(const Check& check, const Target& target, std::uint64_t seed) {
  const bool compiles = target.device().id != "cpu";
  return {.focus = check.focus,
          .seed = clause_seed(seed, check.clause),
          .families = compiles ? 2 : 40,
          .cases_per_family = compiles ? 4 : 2,
          .max_block_size = target.device().max_block_size};
}

class Scorer {
 public:
  explicit Scorer(TargetResult& result) : result_(result) {}

  ClauseResult& row(const Clause& clause) {
    const auto found = std::find_if(result_.clauses.begin(), result_.clauses.end(),
                                    [&](const ClauseResult& one) { return one.clause == &clause; });
    return found != result_.clauses.end() ? *found
                                          : result_.clauses.emplace_back(ClauseResult{&clause});
  }

  /// A clause keeps the first of its worst verdicts.
  void charge(const Clause& checked, const Case& c, const Judgement& judgement) {
    const Clause* const own = find_clause(judgement.clause);
    ClauseResult& result = row(own != nullptr ? *own : checked);
    if (judgement.verdict <= result.verdict) return;
    result.verdict = judgement.verdict;
    result.case_line = to_string(c);
    result.detail = judgement.detail;
  }

 private:
  TargetResult& result_;
};

}  // namespace

bool TargetResult::conforms() const {
  return std::none_of(clauses.begin(), clauses.end(),
                      [](const ClauseResult& one) { return one.verdict == Verdict::fail; });
}

std::vector<const Clause*> select_clauses(const std::vector<std::string>& filters) {
  const auto matches = [](const std::string& filter, const Clause& clause) {
    return clause.id.starts_with(filter + ".") ||
           fnmatch(filter.c_str(), clause.id.c_str(), 0) == 0;
  };
  for (const std::string& filter : filters) {
    if (std::none_of(clauses().begin(), clauses().end(),
                     [&](const Clause& one) { return matches(filter, one); })) {
      detail::refuse("--filter is ", quote(filter), ", which matches no clause; ids look like ",
                     clauses().front().id);
    }
  }
  std::vector<const Clause*> selected;
  for (const Clause& clause : clauses()) {
    if (filters.empty() ||
        std::any_of(filters.begin(), filters.end(),
                    [&](const std::string& filter) { return matches(filter, clause); })) {
      selected.push_back(&clause);
    }
  }
  return selected;
}

TargetResult conform(Target& target, const std::vector<const Clause*>& selected, std::uint64_t seed,
                     const std::function<bool(const TargetResult&, const Clause&)>& goes_on) {
  TargetResult result{target.name(), target.device(), {}, selected.size()};
  Scorer scorer(result);
  for (const Clause* const next : selected) {
    const Clause& clause = *next;
    if (!goes_on(result, clause)) break;
    for (const Example& example : clause.examples) {
      const Judgement judgement = judge(target, example.call);
      scorer.row(clause).passed += judgement.verdict == Verdict::pass ? 1 : 0;
      scorer.row(clause).unsupported += judgement.verdict == Verdict::unsupported ? 1 : 0;
      scorer.charge(clause, example.call, judgement);
    }
    for (const Check& check : checks()) {
      if (check.clause != clause.id || scorer.row(clause).verdict == Verdict::fail) continue;
      const Findings findings =
          search(search_for(check, target, seed), [&](const Case& c) { return judge(target, c); });
      scorer.row(clause).passed += findings.passed;
      scorer.row(clause).unsupported += findings.unsupported;
      if (findings.worst) scorer.charge(clause, findings.worst->shrunk, findings.worst->judgement);
    }

    // A clause whose every case went wrong in another's name has not been shown to hold.
    if (ClauseResult& row = scorer.row(clause); row.verdict == Verdict::pass && row.passed == 0) {
      row.verdict = Verdict::unsupported;
      row.detail = "none of its cases passed";
    }
    --result.unchecked;
  }
  return result;
}

}  // namespace flipfold::conformance
