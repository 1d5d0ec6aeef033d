#include "parity/parity.hpp"

#include <algorithm>

#include "device/device_backend.hpp"
#include "parity/ceiling.hpp"
#include "peers/peers.hpp"

namespace flipfold::conformance {
namespace {

constexpr int rounds = 9;

/// Competitors that take turns, so that a noisy moment falls on all of them.
class Race {
 public:
  explicit Race(Device device) : device_(std::move(device)) {}

  /// `result` gets its times when the race is run, and keeps its `correct`.
  void enter(Timing& result, std::function<void()> call) {
    entries_.emplace_back(&result, Competitor(device_, std::move(call)));
  }

  void run() {
    for (int round = 0; round < rounds; ++round) {
      for (auto& [result, competitor] : entries_) competitor.sample();
    }
    for (auto& [result, competitor] : entries_) *result = competitor.timing(result->correct);
  }

 private:
  Device device_;
  std::vector<std::pair<Timing*, Competitor>> entries_;
};

Case with_knobs(Case c, const SweepPoint& point) {
  c.items_per_thread = point.items_per_thread;
  c.block_size = point.block_size;
  return c;
}

/// A kernel may allow a smaller block than its device does.
bool is_refused(LoadedCase& loaded, const SweepPoint& point) {
  try {
    loaded.call_with(point.items_per_thread, point.block_size);
    return false;
  } catch (const InvalidArgument&) {
    return true;
  }
}

bool is_faster(const Timing& a, const Timing& b) { return a.median < b.median; }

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
  if (judgement.verdict == Verdict::unsupported) return false;
  return !flipfold.correct || !ceiling.correct || (!sweep.empty() && !best_point()->timing.correct);
}

std::vector<SweepPoint> sweep_grid(const Device& device, const Case& c) {
  const auto* const backend = dynamic_cast<detail::device::DeviceBackend*>(&device.backend());
  if (backend == nullptr) return {};
  const bool gpu = backend->traits().is_gpu();
  const Index items = c.items_per_thread ? Index{*c.items_per_thread}
                      : gpu              ? Index{1, 2, 4, 8}
                                         : Index{1, 2, 4, 64, 1024};
  const Index blocks = c.block_size ? Index{*c.block_size}
                       : gpu        ? Index{128, 256, 512, 1024}
                                    : Index{1, 16, 256};
  std::vector<SweepPoint> grid;
  for (const std::int64_t block : blocks) {
    for (const std::int64_t count : items) grid.push_back({count, block});
  }
  return grid;
}

Comparison compare(DeviceTarget& target, const std::string& case_line, const Memory& memory,
                   std::span<const Peer> peers, bool sweep) {
  const Case c = parse_case(case_line);
  const Device& device = target.handle();
  LoadedCase loaded(device, c, memory);
  try {
    loaded.call();
  } catch (const Unsupported& error) {
    return {case_line, target.name(), device.info(), {}, {Verdict::unsupported, error.what()}};
  }
  Comparison result{case_line, target.name(), device.info(), traffic_of(c, memory),
                    judge_by_reference(target, c, memory)};
  result.flipfold.correct = result.judgement.verdict != Verdict::fail;

  Race race(device);
  const std::unique_ptr<Ceiling> ceiling = device == Device::cpu()
                                               ? make_cpu_ceiling(result.traffic, c.threads)
                                               : make_device_ceiling(device, result.traffic);
  std::vector<Timing> ways(static_cast<std::size_t>(ceiling->ways()));
  for (int way = 0; way < ceiling->ways(); ++way) {
    ways[way].correct = ceiling->reads_everything(way);
    race.enter(ways[way], [&, way] { ceiling->run(way); });
  }
  race.enter(result.flipfold, [&] { loaded.call(); });

  result.peers.reserve(peers.size());  // The race points into it.
  for (const Peer& peer : peers) {
    const std::shared_ptr<PeerCall> call = prepare(peer, c, loaded);
    if (call == nullptr) continue;
    PeerTarget judged(peer, device);
    const Judgement judgement = judge_by_reference(judged, c, memory);
    const bool correct = judgement.verdict != Verdict::fail;
    result.peers.push_back({peer.name, peer.version, {.correct = correct}, judgement.detail});
    if (correct) race.enter(result.peers.back().timing, [call] { call->run(); });
  }

  if (sweep) result.sweep = sweep_grid(device, c);
  std::erase_if(result.sweep, [&](const SweepPoint& point) { return is_refused(loaded, point); });
  for (SweepPoint& point : result.sweep) {
    race.enter(point.timing, [&] { loaded.call_with(point.items_per_thread, point.block_size); });
  }

  race.run();
  result.ceiling = *std::min_element(ways.begin(), ways.end(), is_faster);
  if (const SweepPoint* const best = result.best_point()) {
    result.sweep[best - result.sweep.data()].timing.correct =
        judge_by_reference(target, with_knobs(c, *best), memory).verdict != Verdict::fail;
  }
  return result;
}

}  // namespace flipfold::conformance
