#include "runner/check_clause.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <set>

#include "cases/values.hpp"
#include "clauses/checks.hpp"
#include "flipfold/error.hpp"
#include "generators/boundaries.hpp"
#include "generators/fit.hpp"
#include "generators/search.hpp"
#include "generators/shrink.hpp"
#include "judge/diagnosis.hpp"
#include "workers/interrupt.hpp"

namespace flipfold::conformance {
namespace {

/// The sweep has many long cases, and the reference is checked against the oracle on its own.
constexpr std::int64_t swept_oracle_elements = 20'000;
/// Each lost worker costs a restart or a time limit. After this many crashes, or a fifth as many
/// timeouts, a clause leaves out the rest of that kind of case; and after the second number, stops.
constexpr int patience_for_a_kind = 10;
constexpr int patience = 40;

std::uint64_t clause_seed(std::uint64_t seed, std::string_view id) {
  for (const unsigned char c : id) seed = random_word(seed, c);
  return seed;
}

/// In bytes: what the system could give, and a container would allow.
double available_memory() {
  std::ifstream info("/proc/meminfo");
  double kib = 0;
  for (std::string word; info >> word && word != "MemAvailable:";) {
  }
  info >> kib;
  double limit = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(limit, 1024 * kib)
                                                             : 1024 * kib;
}

/// Of a sweep's first two kinds of supported case, a few from all along it. A kernel may be
/// specialised on a short extent, so none is short.
std::vector<Case> few_of(const std::vector<Case>& sweep, const std::vector<Support>& supports) {
  constexpr std::size_t most_kinds = 2;
  constexpr std::size_t most_cases = 6;
  std::set<std::string> kinds;
  std::vector<Case> admitted;
  for (const Case& given : sweep) {
    const Case c = retyped(given, supports).value_or(given);
    const std::int64_t elements = element_count(c.shape);
    if ((elements > 0 && elements < 64) || support_for(supports, c) == nullptr) continue;
    const std::string kind = fmt::format("{} {} {} {}", op_name(c.op), to_string(c.element),
                                         c.shape.size(), c.block_size.value_or(0));
    if (kinds.size() < most_kinds) kinds.insert(kind);
    if (kinds.contains(kind)) admitted.push_back(c);
  }
  std::vector<Case> few;
  const std::size_t count = std::min(admitted.size(), most_cases);
  for (std::size_t i = 1; i <= count; ++i) few.push_back(admitted[i * admitted.size() / count - 1]);
  return few;
}

class Checker {
 public:
  Checker(Target& target, const Clause& clause, const Selection& selection,
          const std::function<bool()>& stops)
      : target_(target),
        clause_(clause),
        selection_(selection),
        stops_(stops),
        result_{target.name(), target.device()} {}

  TargetResult run() {
    try {
      run_cases();
    } catch (const Interrupted&) {
      result_.unchecked = 1;
    } catch (const std::exception& error) {
      result_.unchecked = 1;
      result_.notes.push_back(fmt::format("{} was not finished: {}", clause_.id, error.what()));
    }
    if (skipped_ > 0)
      result_.notes.push_back(
          fmt::format("{}: {} cases were not run, after so many of their kind were lost",
                      clause_.id, skipped_));
    return result_;
  }

 private:
  void run_cases() {
    const Declaration& declared = target_.declaration();
    const bool quick = selection_.level == Level::quick;
    const bool thorough = selection_.level == Level::thorough;
    const auto sweep = [&](const std::vector<Case>& cases) {
      for (const Case& c : cases)
        check(retyped(c, declared.supports).value_or(c), swept_oracle_elements);
    };
    // Where a kind of call costs a compile, the quick level takes a few cases of a clause's sweep;
    // or else its first example, or else one random case.
    const bool frugal = quick && declared.compiles;
    const std::vector<Case> boundaries =
        boundary_cases(clause_.id, quick || (declared.compiles && !thorough));
    const auto is_sated = [&] { return frugal && supported_ > 0; };
    if (frugal) sweep(few_of(boundaries, declared.supports));
    for (const Example& example : clause_.examples) {
      if (!is_sated()) check(example.call, oracle_elements, true);
    }
    if (!frugal) sweep(boundaries);

    const std::uint64_t seed = clause_seed(selection_.seed, clause_.id);
    const int usual = declared.compiles ? 2 : 40;
    const int families = quick ? (usual + 3) / 4 : thorough ? 5 * usual : usual;
    for (const Check& one : checks()) {
      if (one.clause != clause_.id || is_sated()) continue;
      const int alike = frugal ? 1 : declared.compiles ? 4 : 2;
      for (const Case& c : draw_cases({one.focus, seed, families, alike}, declared.supports))
        check(c, oracle_elements);
    }

    // An emulator would take many minutes over these.
    if (!declared.device.emulated && !quick) {
      sweep(large_cases(clause_.id, seed));
      if (thorough) sweep(huge_cases(clause_.id));
    }
    if (selection_.ops.empty() && selection_.types.empty()) result_.row(clause_);
  }

  /// It is held before the call, after the reference's, after the target's, shared, and by the
  /// worker.
  bool fits_in_memory(const Case& c) {
    const double bytes =
        static_cast<double>(element_count(c.shape)) * static_cast<double>(c.element.size);
    if (bytes < 1e9 || 5.2 * bytes < available_memory()) return true;
    result_.notes.push_back(fmt::format("{}: not run, for want of {:.0f} GB of memory: {}",
                                        clause_.id, 5.2e-9 * bytes, to_string(c)));
    return false;
  }

  void check(const Case& c, std::int64_t most, bool is_example = false) {
    const bool declared = support_for(target_.declaration().supports, c) != nullptr;
    supported_ += declared ? 1 : 0;
    if (!selection_.takes(c)) return;
    if (stops_()) throw Interrupted();
    int& lost = lost_[fmt::format("{} {} {}", op_name(c.op), type_name(c.element), plan_kind(c))];
    const bool given_up = declared && lost >= patience_for_a_kind;
    skipped_ += given_up ? 1 : 0;
    const Judgement judgement = declared && !given_up && fits_in_memory(c)
                                    ? judge(target_, c, most)
                                    : Judgement{Verdict::unsupported};
    ClauseResult& row = result_.row(clause_);
    ++row.cases;
    row.passed += judgement.verdict == Verdict::pass ? 1 : 0;
    row.unsupported += judgement.verdict == Verdict::unsupported ? 1 : 0;
    if (judgement.verdict > Verdict::unsupported) charge(c, judgement, is_example);
    const int loss = judgement.verdict == Verdict::timeout ? 5
                     : judgement.verdict == Verdict::crash ? 1
                                                           : 0;
    lost += loss;
    all_lost_ += loss;
    if (all_lost_ >= patience) throw Error("it crashed or timed out too often");
  }

  void charge(const Case& c, const Judgement& judgement, bool is_example) {
    const int max_block_size = target_.device().max_block_size;
    Finding finding{judgement.verdict,
                    std::string(op_name(c.op)),
                    std::string(type_name(c.element)),
                    plan_kind(c),
                    to_string(c),
                    "",
                    0,
                    "",
                    ""};
    // A sweep can fail at each of its lengths, offsets or needles, and one says all that the rest
    // would.
    Case likeness = c;
    likeness.shape.assign(c.shape.size(), 1);
    likeness.seed = 0;
    likeness.source.offset = std::min<std::int64_t>(c.source.offset, 1);
    likeness.destination.offset = std::min<std::int64_t>(c.destination.offset, 1);
    for (Plant& plant : likeness.plants) plant.position = 0;
    const std::string key = fmt::format("{} {} {} {} {}", name(judgement.verdict), judgement.clause,
                                        judgement.inexact, finding.plan, to_string(likeness));
    if (is_failure(judgement.verdict) && !seen_.insert(key).second) return;

    // An example is the clause's own word. It stands, unless diagnosis can see what it is about,
    // and so can tell when a fault has nothing to do with that.
    const bool stands = is_example && judgement.clause.empty() && !c.twice &&
                        diagnose(c, judgement, max_block_size) != clause_.id;
    Shrunk shrunk{c, judgement};
    const auto record = [&] {
      finding.shrunk = to_string(shrunk.smallest);
      finding.elements = element_count(shrunk.smallest.shape);
      finding.detail = shrunk.judgement.detail;
      finding.log = shrunk.judgement.log;
      result_
          .row(stands ? clause_
                      : *find_clause(diagnose(shrunk.smallest, shrunk.judgement, max_block_size)))
          .add(finding);
    };
    try {
      if (is_failure(judgement.verdict) || differing_.insert(judgement.clause).second) {
        const std::int64_t budget =
            (seen_.size() <= 12 ? 400 : 60) / (target_.declaration().compiles ? 3 : 1);
        shrunk = shrink(
            c, judgement,
            [&](const Case& candidate) { return judge(target_, candidate, swept_oracle_elements); },
            budget);
      }
    } catch (const Interrupted&) {
      record();
      throw;
    }
    record();
  }

  Target& target_;
  const Clause& clause_;
  const Selection& selection_;
  const std::function<bool()>& stops_;
  TargetResult result_;
  int supported_ = 0;  ///< Whether or not the selection takes them.
  std::set<std::string> seen_;
  std::set<std::string> differing_;  ///< Only the first case that differs from a clause is shrunk.
  std::map<std::string, int> lost_;
  int all_lost_ = 0;
  int skipped_ = 0;
};

}  // namespace

TargetResult check_clause(Target& target, const Clause& clause, const Selection& selection,
                          const std::function<bool()>& stops) {
  return Checker(target, clause, selection, stops).run();
}

}  // namespace flipfold::conformance
