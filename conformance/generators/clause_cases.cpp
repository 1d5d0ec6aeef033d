#include "generators/clause_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "generators/boundaries.hpp"
#include "generators/clause_checks.hpp"
#include "generators/family.hpp"
#include "generators/fit.hpp"
#include "generators/search.hpp"

namespace flipfold::conformance {
namespace {

/// An operator with fewer declared cases of a clause than this gets them again with other data.
constexpr std::size_t enough_cases = 12;

class Collector {
 public:
  Collector(const Clause& clause, const Declaration& declared)
      : clause_(clause), declared_(declared) {}

  void add_fixed(const std::vector<Case>& fixed, bool are_examples = false) {
    for (const Case& given : fixed) {
      const std::optional<Case> c = bent(given, clause_.id, are_examples, declared_.supports);
      // Bending can make many cases into one.
      if (c && !lines_.insert(to_string(*c)).second) continue;
      if (c) declared_cases[given.op].push_back(*c);
      // With another operator or type, it is no longer the clause's own word.
      const bool is_example = are_examples && c && c->op == given.op && c->element == given.element;
      cases.push_back({clause_.id, c.value_or(given), is_example});
    }
  }

  /// Of a sweep's first two kinds of declared case, a few from all along it. A kernel may be
  /// specialised on a short extent, so none is short.
  void add_few_of(const std::vector<Case>& sweep) {
    constexpr std::size_t most_kinds = 2;
    constexpr std::size_t most_cases = 6;
    std::set<std::string> kinds;
    std::vector<Case> admitted;
    for (const Case& given : sweep) {
      const std::optional<Case> c = bent(given, clause_.id, false, declared_.supports);
      const std::int64_t elements = c ? element_count(c->shape) : 0;
      if (!c || (elements > 0 && elements < 64)) continue;
      const std::string kind = fmt::format("{} {} {} {}", op_name(c->op), to_string(c->element),
                                           c->shape.size(), c->block_size.value_or(0));
      if (kinds.size() < most_kinds) kinds.insert(kind);
      if (kinds.contains(kind)) admitted.push_back(*c);
    }
    const std::size_t count = std::min(admitted.size(), most_cases);
    for (std::size_t i = 1; i <= count; ++i) add_fixed({admitted[i * admitted.size() / count - 1]});
  }

  /// Each operator draws from a seed of its own, so that adding one changes no other's cases.
  void add_random(const Focus& focus, double families, int cases_per_family, const Rng& rng) {
    const std::vector<std::optional<Op>> ops = focus.ops.empty() ? every_op() : focus.ops;
    const double share = focus.ops.empty() ? 0.05 : 1 / static_cast<double>(ops.size());
    for (const std::optional<Op>& op : all_ops()) {
      Rng own = rng.fork(op_name(op));
      Search search{focus, own.word(), 0, cases_per_family};
      search.focus.ops = {op};
      search.families = static_cast<int>(own.round(
          families * share * static_cast<double>(std::count(ops.begin(), ops.end(), op))));
      if (search.families == 0) continue;
      for (Case& c : draw_cases(search, declared_.supports)) {
        declared_cases[op].push_back(c);
        cases.push_back({clause_.id, std::move(c)});
      }
    }
  }

  void top_up(const Rng& rng) {
    for (const auto& [op, own] : declared_cases) {
      std::size_t count = own.size();
      for (const Case& c : own) {
        if (count >= enough_cases || !invalid_arguments(c, INT32_MAX).empty()) continue;
        for (ClauseCase& other : with_each_kind_of_data(c, 2, rng)) {
          if (count++ < enough_cases) cases.push_back({clause_.id, std::move(other.call)});
        }
      }
    }
  }

  std::vector<ClauseCase> cases;
  /// By the operator that each was written or drawn for.
  std::map<std::optional<Op>, std::vector<Case>> declared_cases;

 private:
  const Clause& clause_;
  const Declaration& declared_;
  std::set<std::string> lines_;
};

}  // namespace

std::vector<ClauseCase> clause_cases(const Clause& clause, const Declaration& declared, Level level,
                                     const Rng& rng) {
  Collector collector(clause, declared);
  const bool quick = level == Level::quick;
  const bool thorough = level == Level::thorough;
  const std::vector<Case> sweep =
      boundary_cases(clause.id, quick || (declared.compiles && !thorough));
  // Where a kind of call costs a compile, the quick level takes a few cases of the sweep; or else
  // the first example, or else a random case.
  const bool frugal = quick && declared.compiles;
  const auto is_sated = [&] { return frugal && !collector.declared_cases.empty(); };
  if (frugal) collector.add_few_of(sweep);
  for (const Example& example : clause.examples) {
    if (!is_sated()) collector.add_fixed({example.call}, true);
  }
  if (!frugal) collector.add_fixed(sweep);

  const double families = (declared.compiles ? 2 : 40) * (quick ? 0.25 : thorough ? 5 : 1);
  Rng own = rng.fork(clause.id);
  for (const Check& check : checks()) {
    if (check.clause == clause.id && !is_sated())
      collector.add_random(check.focus, frugal ? 1 : families,
                           frugal              ? 1
                           : declared.compiles ? 4
                                               : 2,
                           own);
  }
  if (quick) return collector.cases;

  collector.top_up(own);
  // An emulator would take many minutes over these.
  if (!declared.device.emulated) {
    collector.add_fixed(large_cases(clause.id, own.word()));
    if (thorough) collector.add_fixed(huge_cases(clause.id));
  }
  return collector.cases;
}

}  // namespace flipfold::conformance
