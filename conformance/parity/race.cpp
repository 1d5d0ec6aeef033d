#include "parity/race.hpp"

#include <algorithm>

#include "cases/words.hpp"

namespace flipfold::conformance {
namespace {

constexpr int rounds = 9;
/// A short call is repeated until a sample is this long.
constexpr double sample_seconds = 2e-3;
constexpr int max_repeats = 1 << 20;
/// A slow call sits out some rounds, so as to take about this long in all.
constexpr double runner_seconds = 0.3;
constexpr int least_turns = 3;
/// How many ways go on from the warm-up to the race.
constexpr std::size_t finalists = 2;

}  // namespace

std::optional<double> Race::Runner::time() const {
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

bool Race::Runner::warm_up() {
  std::optional<double> taken = time();
  // The call that was checked has compiled and faulted in all that could matter to one so slow.
  if (taken && *taken * least_turns > runner_seconds) {
    samples = {*taken};
    estimate = *taken;
    turns = least_turns - 1;
    return true;
  }
  while ((taken = time()) && *taken * repeats < sample_seconds && repeats < max_repeats) {
    repeats = static_cast<int>(std::min(1.2 * sample_seconds / *taken + 1, 1.0 * max_repeats));
  }
  if (!taken) return false;
  estimate = *taken;
  turns = static_cast<int>(std::clamp(runner_seconds / *taken, 1.0 * least_turns, 1.0 * rounds));
  return true;
}

void Race::enter(Entry& entry, WorkerTarget& worker, const std::vector<Message>& ways) {
  std::vector<Runner> heat;
  for (const Message& way : ways) {
    if (Runner runner{&entry, &worker, way}; runner.warm_up()) heat.push_back(runner);
  }
  worker.pause();
  std::sort(heat.begin(), heat.end(),
            [](const Runner& a, const Runner& b) { return a.estimate < b.estimate; });
  std::copy_n(heat.begin(), std::min(heat.size(), finalists), std::back_inserter(runners_));
}

void Race::run() {
  for (int round = 0; round < rounds; ++round) {
    for (Runner& runner : runners_) {
      if ((round + 1) * runner.turns / rounds == round * runner.turns / rounds) continue;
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
