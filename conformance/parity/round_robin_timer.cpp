#include "parity/round_robin_timer.hpp"

#include <algorithm>

#include "cases/words.hpp"

namespace flipfold::conformance {
namespace {

/// A short call is repeated until a sample is this long.
constexpr double sample_seconds = 2e-3;
constexpr int max_repeats = 1 << 20;
/// A call that takes longer than this sits out some rounds, but no more than two in three.
constexpr double turn_seconds = 0.025;
constexpr int least_turns = 3;
/// Compiling and page faults are over after the checked call, or are nothing to one that takes this
/// long.
constexpr double needs_no_warm_up = 0.1;
/// How many of a target's ways are still timed after the warm-up.
constexpr std::size_t finalists = 2;

}  // namespace

std::optional<double> RoundRobinTimer::Runner::time() const {
  if (entry->is_wrong() || entry->verdict == Verdict::unsupported) return std::nullopt;
  try {
    const auto reply = worker->ask(Message(request).add("repeats", std::to_string(repeats)));
    if (!reply) {
      entry->verdict = Verdict::unsupported;
      entry->detail = "it declined to be timed";
      return std::nullopt;
    }
    const std::int64_t taken =
        parse_integer("nanoseconds", reply->find("nanoseconds").value_or(""));
    if (taken <= 0) throw Error("it claimed to take no time");
    return 1e-9 * static_cast<double>(taken) / repeats;
  } catch (const Error& error) {
    entry->verdict = Verdict::crash;
    entry->detail = std::string("while it was timed: ") + error.what();
    return std::nullopt;
  }
}

bool RoundRobinTimer::Runner::warm_up(int rounds) {
  std::optional<double> taken;
  while ((taken = time()) && *taken * repeats < sample_seconds && repeats < max_repeats) {
    repeats = static_cast<int>(std::min(1.2 * sample_seconds / *taken + 1, 1.0 * max_repeats));
  }
  if (!taken) return false;
  estimate = *taken;
  turns = std::max(least_turns,
                   static_cast<int>(rounds * std::clamp(turn_seconds / *taken, 1.0 / 3, 1.0)));
  if (*taken > needs_no_warm_up) {
    samples = {*taken};
    --turns;
  }
  return true;
}

void RoundRobinTimer::enter(Entry& entry, WorkerTarget& worker, const std::vector<Message>& ways) {
  std::vector<Runner> heat;
  for (const Message& way : ways) {
    if (Runner runner{&entry, &worker, way}; runner.warm_up(rounds_)) heat.push_back(runner);
  }
  worker.pause();
  std::sort(heat.begin(), heat.end(),
            [](const Runner& a, const Runner& b) { return a.estimate < b.estimate; });
  std::copy_n(heat.begin(), std::min(heat.size(), finalists), std::back_inserter(runners_));
}

void RoundRobinTimer::run() {
  for (int round = 0; round < rounds_; ++round) {
    for (Runner& runner : runners_) {
      if ((round + 1) * runner.turns / rounds_ == round * runner.turns / rounds_) continue;
      // The others have had the caches, and its threads have been asleep.
      if (runner.repeats > 1) runner.time();
      if (const auto taken = runner.time()) runner.samples.push_back(*taken);
      runner.worker->pause();
    }
  }
  for (const Runner& runner : runners_) {
    Entry& entry = *runner.entry;
    if (entry.is_wrong() || entry.verdict == Verdict::unsupported) continue;
    const Timing timing = Timing::of(runner.samples);
    if (!entry.is_timed() || timing.median < entry.timing.median) entry.timing = timing;
  }
}

}  // namespace flipfold::conformance
