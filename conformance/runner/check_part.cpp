#include "runner/check_part.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <set>

#include "flipfold/error.hpp"
#include "judge/diagnosis.hpp"
#include "runner/pace.hpp"
#include "targets/interrupt.hpp"

namespace flipfold::conformance {
namespace {

/// Each lost worker costs a restart or a time limit. After this many crashes, or a fifth as many
/// timeouts, a part leaves out the rest of that kind of case; and after the second number, stops.
constexpr int patience_for_a_kind = 10;
constexpr int patience = 40;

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

class Checker {
 public:
  Checker(WorkerTarget& worker, const Part& part, const Selection& selection,
          const Watcher& watcher, Confirmations& confirmed)
      : worker_(worker),
        part_(part),
        selection_(selection),
        watcher_(watcher),
        confirmed_(confirmed),
        result_{worker.name(), worker.device()},
        pace_(part.seconds) {}

  TargetResult run() {
    try {
      for (const ClauseCase& one : part_.cases()) {
        if (selection_.takes(one.call) && (part_.is_users || selection_.takes(one.clause)))
          check(one);
      }
      if (part_.clause != nullptr && selection_.ops.empty() && selection_.types.empty())
        result_.row(*part_.clause);
    } catch (const Interrupted&) {
      result_.unchecked = part_.is_required ? 1 : 0;
    } catch (const std::exception& error) {
      result_.unchecked = 1;
      result_.notes.push_back(fmt::format("{} was not finished: {}", part_.name, error.what()));
    }
    for (const std::string& reason : reasons_for_skips_)
      result_.notes.push_back(fmt::format("{}: some cases were not run, {}", part_.name, reason));
    return result_;
  }

 private:
  /// Empty if the case is to be run.
  std::string reason_to_skip(const Case& c, int lost) const {
    if (lost >= patience_for_a_kind) return "after so many of their kind were lost";
    if (part_.may_skip_slow_cases && pace_.is_too_slow_for(c))
      return "since the target is too slow for such large ones";
    // It is held before the call, after it, shared, and by the worker.
    const double needed = 4.2 * bytes_of(c);
    if (needed > 2e9 && needed > available_memory())
      return fmt::format("for want of {:.0f} GB of memory", 1e-9 * needed);
    return "";
  }

  void check(const ClauseCase& one) {
    if (watcher_.stops()) throw Interrupted();
    const Case& c = one.call;
    Tally& of_clause = result_.row(*find_clause(one.clause)).tally;
    if (support_for(worker_.declaration().supports, c) == nullptr) {
      if (part_.is_users) result_.users_cases_not_run.insert(part_.name);
      of_clause += {.not_run = 1, .undeclared = 1};
      return;
    }
    const std::string path = path_kind(c);
    int& lost = lost_[fmt::format("{} {} {} {}", op_name(c.op), type_name(c.element), path,
                                  c.block_size || c.items_per_thread)];
    const std::string reason = reason_to_skip(c, lost);
    if (!reason.empty()) reasons_for_skips_.insert(reason);
    const Judgement judgement =
        reason.empty() ? judge(worker_, c) : Judgement{Verdict::unsupported};
    pace_.note(c, judgement.seconds);

    const bool is_excused = !reason.empty() || (!worker_.device().has_f64 && needs_f64(c));
    const Tally tally = tally_of(c, judgement.verdict, is_excused);
    of_clause += tally;
    if (path != "invalid" && path != "empty") result_.cells[cell_of(c)].tally += tally;
    if (tally.declined != 0) result_.note_declined(judgement.detail);
    if (part_.is_users && tally.not_run != 0) result_.users_cases_not_run.insert(part_.name);
    if (judgement.verdict > Verdict::unsupported) charge(one, judgement, path);

    const int loss = judgement.verdict == Verdict::timeout ? 5
                     : judgement.verdict == Verdict::crash ? 1
                                                           : 0;
    lost += loss;
    all_lost_ += loss;
    if (all_lost_ >= patience) throw Error("it crashed or timed out too often");
  }

  static Tally tally_of(const Case& c, Verdict verdict, bool is_excused) {
    const int large = element_count(c.shape) >= large_elements ? 1 : 0;
    if (verdict == Verdict::inconclusive) return {.not_judged = 1};
    if (verdict != Verdict::unsupported)
      return {.judged = 1, .passed = verdict == Verdict::pass ? 1 : 0, .large_judged = large};
    return is_excused ? Tally{.not_run = 1}
                      : Tally{.not_run = 1, .declined = 1, .large_declined = large};
  }

  /// One fault can fail thousands of cases, and a few of them say all that the rest would.
  void charge(const ClauseCase& one, const Judgement& judgement, const std::string& path) {
    const Case& c = one.call;
    const std::int64_t elements = element_count(c.shape);
    const bool is_slow = bytes_of(c) > 4e6;
    const std::string symptom =
        fmt::format("{} {} {} {} {} {}", name(judgement.verdict), judgement.clause,
                    judgement.is_inexact(), op_name(c.op), type_name(c.element), path);
    const bool fails = is_failure(judgement.verdict);
    const std::string likeness = !fails || is_slow ? symptom
                                                   : fmt::format("{} {} {} {}", symptom, one.clause,
                                                                 one.is_example, elements > 4096);
    if (++seen_[likeness] > (part_.clause != nullptr && fails && !is_slow ? 3 : 1) ||
        unsteady_ >= 3)
      return;

    std::int64_t budget = !fails ? 0 : ++shrunk_ <= 6 ? 400 : 100;
    if (!fails && differing_.insert(judgement.clause).second) budget = 60;
    const std::optional<Charge> charge = investigate(
        worker_, one, judgement, budget / (worker_.declaration().compiles ? 3 : 1), confirmed_);
    if (!charge || charge->finding.recurrence != Recurrence::always) {
      ++unsteady_;
      seen_.erase(likeness);  // It must not hide a steady fault.
    }
    if (!charge) return;
    result_.row(*charge->clause).add(charge->finding);
    if (fails) watcher_.fails(result_);
  }

  WorkerTarget& worker_;
  const Part& part_;
  const Selection& selection_;
  const Watcher& watcher_;
  Confirmations& confirmed_;
  TargetResult result_;
  Pace pace_;
  std::map<std::string, int> seen_;
  std::set<std::string> differing_;  ///< Only the first case that differs from a clause is shrunk.
  int shrunk_ = 0;
  int unsteady_ = 0;
  std::map<std::string, int> lost_;
  int all_lost_ = 0;
  std::set<std::string> reasons_for_skips_;
};

}  // namespace

TargetResult check_part(WorkerTarget& worker, const Part& part, const Selection& selection,
                        const Watcher& watcher, Confirmations& confirmed) {
  worker.stop_if_grown();
  return Checker(worker, part, selection, watcher, confirmed).run();
}

}  // namespace flipfold::conformance
