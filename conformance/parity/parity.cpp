#include "parity/parity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

bool is_faster(const Timing& a, const Timing& b) { return a.median < b.median; }

/// Checks the target's result and, if it has the call, leaves that loaded.
Judgement check_and_load(WorkerTarget& target, const Case& c, const Memory& memory) {
  Judgement judgement = judge_by_reference(target, c, memory);
  if (judgement.verdict == Verdict::unsupported || is_failure(judgement.verdict)) return judgement;
  const Outcome outcome = target.load(c, memory);
  return outcome.status == Outcome::Status::done ? judgement
                                                 : Judgement{Verdict::fail, outcome.message};
}

void enter_ceiling(Race& race, std::deque<Timing>& ways, WorkerTarget& device, const Case& c,
                   const Traffic& traffic) {
  Message request{"ceiling"};
  request.add("read", std::to_string(traffic.read)).add("written", std::to_string(traffic.written));
  request.add("in_place", traffic.in_place ? "1" : "0");
  if (c.threads) request.add("threads", std::to_string(*c.threads));
  const Index correct = device.ask(request).value().integers("correct").value();
  for (std::size_t way = 0; way < correct.size(); ++way) {
    race.enter(ways.emplace_back(Timing{.correct = correct[way] == 1}), device,
               Message{"time_ceiling"}.add("way", std::to_string(way)));
  }
}

/// A knob that the case sets stays as it is. A kernel may refuse a block that its device allows.
void enter_sweep(Race& race, std::deque<SweepPoint>& points, WorkerTarget& device, const Case& c) {
  const std::optional<Message> grid = device.ask({"sweep"});
  if (!grid) return;
  const Index items =
      c.items_per_thread ? Index{*c.items_per_thread} : grid->integers("items_per_thread").value();
  const Index blocks = c.block_size ? Index{*c.block_size} : grid->integers("block_size").value();
  for (const std::int64_t block : blocks) {
    for (const std::int64_t count : items) {
      const Message request = Message{"time"}
                                  .add("items_per_thread", std::to_string(count))
                                  .add("block_size", std::to_string(block));
      if (!race.enter(points.emplace_back(SweepPoint{count, block}).timing, device, request))
        points.pop_back();
    }
  }
}

}  // namespace

const PeerTiming* Comparison::best_peer() const {
  const PeerTiming* best = nullptr;
  for (const PeerTiming& peer : peers) {
    if (peer.timing.correct && (best == nullptr || is_faster(peer.timing, best->timing)))
      best = &peer;
  }
  return best;
}

const SweepPoint* Comparison::best_point() const {
  const auto best = std::min_element(
      sweep.begin(), sweep.end(),
      [](const SweepPoint& a, const SweepPoint& b) { return is_faster(a.timing, b.timing); });
  return best == sweep.end() ? nullptr : &*best;
}

bool Comparison::is_wrong() const {
  return (flipfold && !flipfold->correct) || (ceiling && !ceiling->correct) ||
         (!sweep.empty() && !best_point()->timing.correct);
}

Comparison compare(const Field& field, const std::string& case_line, const Memory& memory,
                   bool sweep) {
  const Case c = parse_case(case_line);
  WorkerTarget& first = field.flipfold != nullptr ? *field.flipfold : *field.peers.front();
  if (const auto invalid = invalid_arguments(c, first.device().max_block_size); !invalid.empty()) {
    const std::string reason = first.load(c, memory).message;
    detail::refuse(field.flipfold != nullptr ? reason : "its " + invalid.front() + " is invalid");
  }
  Comparison result{case_line, first.name(), first.device(), traffic_of(c, memory)};

  Race race;
  std::deque<Timing> ways;
  std::deque<SweepPoint> points;
  if (WorkerTarget* const device = field.flipfold) {
    result.judgement = check_and_load(*device, c, memory);
    if (result.judgement.verdict != Verdict::unsupported)
      result.flipfold = {.correct = !is_failure(result.judgement.verdict)};
    if (result.flipfold && result.flipfold->correct) {
      enter_ceiling(race, ways, *device, c, result.traffic);
      race.enter(*result.flipfold, *device, {"time"});
      if (sweep) enter_sweep(race, points, *device, c);
    }
  }
  result.peers.reserve(field.peers.size());  // The race points into it.
  for (WorkerTarget* const peer : field.peers) {
    const Judgement judgement = check_and_load(*peer, c, memory);
    if (judgement.verdict == Verdict::unsupported) continue;
    const bool correct = !is_failure(judgement.verdict);
    result.peers.push_back(
        {peer->name(), peer->declaration().version, {.correct = correct}, judgement.detail});
    if (correct && !race.enter(result.peers.back().timing, *peer, {"time"}))
      result.peers.pop_back();
  }

  race.run();
  if (!ways.empty()) result.ceiling = *std::min_element(ways.begin(), ways.end(), is_faster);
  result.sweep.assign(points.begin(), points.end());
  if (const SweepPoint* const best = result.best_point()) {
    Case tuned = c;
    tuned.items_per_thread = best->items_per_thread;
    tuned.block_size = best->block_size;
    result.sweep[best - result.sweep.data()].timing.correct =
        !is_failure(judge_by_reference(*field.flipfold, tuned, memory).verdict);
  }
  return result;
}

}  // namespace flipfold::conformance
