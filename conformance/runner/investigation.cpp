#include "runner/investigation.hpp"

#include <algorithm>

#include "generators/edits.hpp"
#include "generators/shrink.hpp"
#include "judge/diagnosis.hpp"
#include "targets/interrupt.hpp"

namespace flipfold::conformance {
namespace {

using Lines = std::vector<std::string>;

/// The case less what the target cannot be asked without, which says nothing of the fault.
Case as_evidence(Case c, const Judgement& judgement, std::span<const Support> supports) {
  const auto drop_if_forced = [&](const auto& drop) {
    Case plainer = c;
    drop(plainer);
    return support_for(supports, plainer) == nullptr ? plainer : c;
  };
  const Case formless = drop_if_forced([](Case& plainer) { plainer.form = Form::into; });
  const Case typeless = drop_if_forced([](Case& plainer) { plainer.dtype.reset(); });
  // An array of the wrong type or shape is the allocating form's own fault.
  if (judgement.detail.find("returned ") == std::string::npos) c.form = formless.form;
  if (c.dtype != typeless.dtype && is_valid_recipe(typeless) && is_valid_recipe(c)) c.dtype.reset();
  return c;
}

bool fails_after(WorkerTarget& worker, const Lines& earlier, const Case& c) {
  worker.stop();
  for (const std::string& line : earlier) judge(worker, parse_case(line));
  return is_failure(judge(worker, c).verdict);
}

/// Few of the calls in `history` that bring the failure back, or nothing if they do not.
std::optional<Lines> calls_that_bring_back(WorkerTarget& worker, const Lines& history,
                                           const Case& c) {
  if (history.empty()) return std::nullopt;
  const auto size_of = [](const std::string& line) {
    return element_count(parse_case(line).shape);
  };
  const auto last = [&](std::size_t count) {
    return Lines(history.end() - std::min(count, history.size()), history.end());
  };
  // Stale scratch is most often from the last call, or from the largest.
  const std::string largest =
      *std::max_element(history.begin(), history.end(),
                        [&](const auto& a, const auto& b) { return size_of(a) < size_of(b); });
  // Making every large call again would take as long as the run has.
  Lines affordable = history;
  std::erase_if(affordable, [&](const std::string& line) {
    return size_of(line) >= large_elements && line != largest;
  });
  for (Lines calls : {last(1), Lines{largest}, last(4), affordable}) {
    // A second time, so that chance is not taken for a cause.
    const bool comes_back = fails_after(worker, calls, c);
    if (!comes_back || !fails_after(worker, calls, c)) continue;
    while (calls.size() > 1) {
      const auto middle = calls.begin() + std::ssize(calls) / 2;
      if (const Lines later(middle, calls.end()); fails_after(worker, later, c)) {
        calls = later;
      } else if (const Lines earlier(calls.begin(), middle); fails_after(worker, earlier, c)) {
        calls = earlier;
      } else {
        break;
      }
    }
    return calls;
  }
  return std::nullopt;
}

/// A person can read a small case's elements, and cannot read a seed.
Case with_data_shown(const Case& c) {
  const std::int64_t count = element_count(c.shape);
  const bool is_listed = !c.data.empty() && std::ssize(c.data) <= count;
  if (count == 0 || count > listed_elements || is_listed ||
      !invalid_arguments(c, INT32_MAX).empty())
    return c;
  Case shown = with_listed_data(c);
  shown.seed = c.seed;  // It also chooses the noise around them.
  return shown;
}

}  // namespace

std::optional<Charge> investigate(WorkerTarget& worker, const ClauseCase& found,
                                  const Judgement& judgement, std::int64_t budget,
                                  Confirmations& confirmed) {
  const Case& c = found.call;
  Lines history(worker.history().begin(), worker.history().end());
  while (!history.empty() && history.back() == to_string(c)) history.pop_back();

  Finding finding{judgement.verdict,
                  std::string(op_name(c.op)),
                  std::string(type_name(c.element)),
                  plan_kind(c),
                  path_kind(c),
                  to_string(c)};
  const Shrunk unshrunk{c, judgement};
  Shrunk shrunk = unshrunk;
  try {
    if (budget > 0)
      shrunk = shrink(
          c, judgement, [&](const Case& candidate) { return judge(worker, candidate); }, budget);
    const Case shown = with_data_shown(shrunk.smallest);
    if (!is_failure(judgement.verdict) || confirmed.has(to_string(shown)) ||
        fails_after(worker, {}, shown)) {
      if (is_failure(judgement.verdict)) confirmed.add(to_string(shown));
    } else if (fails_after(worker, {}, c)) {
      shrunk = unshrunk;
    } else if (!confirmed.add(finding.op + " " + finding.type + " is unsteady")) {
      return std::nullopt;
    } else {
      std::optional<Lines> calls = calls_that_bring_back(worker, history, shown);
      if (!calls && to_string(shown) != finding.found) {
        shrunk = unshrunk;
        calls = calls_that_bring_back(worker, history, c);
      }
      finding.recurrence = calls ? Recurrence::stateful : Recurrence::flaky;
      finding.earlier_calls = calls.value_or(Lines{});
    }
  } catch (const Interrupted&) {
    shrunk = unshrunk;
  }
  finding.shrunk = to_string(with_data_shown(shrunk.smallest));
  finding.detail = shrunk.judgement.detail;
  finding.log = shrunk.judgement.log;
  finding.describe_shrunk(shrunk.smallest);
  if (finding.recurrence != Recurrence::always)
    return Charge{find_clause("call.repeatable"), finding};

  const auto clause_of = [&](const Shrunk& one) {
    return diagnose(as_evidence(one.smallest, one.judgement, worker.declaration().supports),
                    one.judgement, worker.device().max_block_size);
  };
  // An example is the clause's own word. It stands, unless diagnosis can see what it is about, and
  // so can tell when a fault has nothing to do with that.
  const bool stands = found.is_example && judgement.clause.empty() && !c.twice &&
                      clause_of(unshrunk) != found.clause;
  return Charge{find_clause(stands ? std::string(found.clause) : clause_of(shrunk)), finding};
}

}  // namespace flipfold::conformance
