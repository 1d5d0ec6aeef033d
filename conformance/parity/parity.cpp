#include "parity/parity.hpp"

#include <algorithm>
#include <chrono>
#include <functional>

#include "core/text.hpp"
#include "parity/ceiling.hpp"
#include "parity_text.hpp"

namespace flipfold::conformance {
namespace {

constexpr int rounds = 9;
/// A sample repeats a short call until it is this long, so that the clock's own cost is lost in it.
constexpr double sample_seconds = 2e-3;

/// Something to time. A call ends when the device is idle.
class Competitor {
 public:
  explicit Competitor(std::function<void()> call) : call_(std::move(call)) {
    call_();  // Compiles, and faults the pages in.
    while (time() * repeats_ < sample_seconds) repeats_ *= 2;
  }

  void sample() { samples_.push_back(time()); }

  Timing timing(bool correct) {
    std::sort(samples_.begin(), samples_.end());
    return {samples_[samples_.size() / 2], samples_.front(), correct};
  }

 private:
  double time() const {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats_; ++i) call_();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
           repeats_;
  }

  std::function<void()> call_;
  int repeats_ = 1;
  std::vector<double> samples_;
};

}  // namespace

std::vector<std::string> read_case_lines(std::string_view name, std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::string> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t length = std::min(text.find_first_of("\r\n"), text.size());
    std::string_view line = text.substr(0, std::min(length, text.find('#')));
    text.remove_prefix(
        std::min(length + (text.substr(length).starts_with("\r\n") ? 2 : 1), text.size()));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.empty()) continue;
    lines.emplace_back(line.substr(0, line.find_last_not_of(" \t") + 1));
    try {
      parse_case(line);
    } catch (const InvalidArgument& error) {
      detail::refuse(name, ":", number, ": ", error.what());
    }
  }
  if (lines.empty()) detail::refuse(name, " has no cases");
  return lines;
}

std::vector<std::string> default_case_lines() {
  return read_case_lines("workloads.txt", parity_text::workloads_txt);
}

Comparison compare(DeviceTarget& target, const std::string& case_line, const Memory& memory) {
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

  const std::unique_ptr<Ceiling> ceiling = device == Device::cpu()
                                               ? make_cpu_ceiling(result.traffic, c.threads)
                                               : make_device_ceiling(device, result.traffic);
  std::vector<Competitor> competitors;
  competitors.reserve(static_cast<std::size_t>(ceiling->ways()) + 1);
  for (int way = 0; way < ceiling->ways(); ++way) {
    competitors.emplace_back([&, way] {
      ceiling->run(way);
      device.synchronize();
    });
  }
  competitors.emplace_back([&] {
    loaded.call();
    device.synchronize();
  });
  // In turns, so that a noisy moment falls on all of them.
  for (int round = 0; round < rounds; ++round) {
    for (Competitor& competitor : competitors) competitor.sample();
  }

  result.flipfold = competitors.back().timing(result.judgement.verdict != Verdict::fail);
  for (int way = 0; way < ceiling->ways(); ++way) {
    const Timing timing = competitors[way].timing(ceiling->reads_everything(way));
    if (way == 0 || timing.median < result.ceiling.median) result.ceiling = timing;
  }
  return result;
}

}  // namespace flipfold::conformance
