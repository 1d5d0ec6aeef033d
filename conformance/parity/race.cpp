#include "parity/race.hpp"

#include <algorithm>

#include "cases/words.hpp"

namespace flipfold::conformance {
namespace {

constexpr int rounds = 9;
/// A short call is repeated until a sample is this long.
constexpr double sample_seconds = 2e-3;
constexpr int max_repeats = 1 << 20;

}  // namespace

std::optional<double> Race::Entry::time() const {
  const std::optional<Message> reply =
      worker->ask(Message(request).add("repeats", std::to_string(repeats)));
  if (!reply) return std::nullopt;
  return 1e-9 *
         static_cast<double>(
             parse_integer("nanoseconds", reply->find("nanoseconds").value_or(""))) /
         repeats;
}

bool Race::enter(Timing& result, WorkerTarget& worker, const Message& request) {
  Entry entry{&result, &worker, request};
  if (!entry.time()) return false;  // It compiles, and faults the pages in.
  while (entry.repeats < max_repeats && entry.time().value() * entry.repeats < sample_seconds)
    entry.repeats *= 2;
  entries_.push_back(entry);
  return true;
}

void Race::run() {
  for (int round = 0; round < rounds; ++round) {
    for (Entry& entry : entries_) entry.samples.push_back(entry.time().value());
  }
  for (Entry& entry : entries_) {
    std::sort(entry.samples.begin(), entry.samples.end());
    entry.result->median = entry.samples[rounds / 2];
    entry.result->least = entry.samples.front();
  }
}

}  // namespace flipfold::conformance
