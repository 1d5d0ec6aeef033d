#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "parity/parity.hpp"

namespace flipfold::conformance {
namespace {

/// Several times a last-level cache.
constexpr std::int64_t large_bytes = std::int64_t{128} << 20;

std::string duration(double seconds) {
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3)
                         : fmt::format("{:.2f} us", seconds * 1e6);
}

std::string against_peers(const Comparison& row) {
  std::string text = "  no peer";
  if (const PeerTiming* const best = row.best_peer()) {
    text = fmt::format("  {:13} {:>10}", best->name, duration(best->timing.median));
    if (row.ceiling) text += fmt::format("  {:5.2f}", row.flipfold->median / best->timing.median);
  }
  for (const PeerTiming& peer : row.peers) {
    if (!peer.timing.correct) text += fmt::format("  ({} is WRONG: {})", peer.name, peer.detail);
  }
  return text;
}

/// A line for each block size, and a column for each number of items.
std::string sweep_table(const Comparison& row) {
  std::map<std::int64_t, std::string> lines;
  std::string heads;
  for (const SweepPoint& point : row.sweep) {
    lines[point.block_size] += fmt::format("{:>12}", duration(point.timing.median));
    if (lines.size() == 1)
      heads += fmt::format("{:>12}", fmt::format("items={}", point.items_per_thread));
  }
  std::string text = fmt::format("{} on {}\n{:18}{}\n", row.case_line, row.target, "", heads);
  for (const auto& [block, times] : lines)
    text += fmt::format("  block_size={:<5}{}\n", block, times);
  const SweepPoint& best = *row.best_point();
  return text + fmt::format("  best: items_per_thread={} block_size={}, {}\n",
                            best.items_per_thread, best.block_size,
                            best.timing.correct
                                ? fmt::format("{:.2f} times as fast as the case as given",
                                              row.flipfold->median / best.timing.median)
                                : "but its result is WRONG");
}

std::string table(const std::vector<const Comparison*>& rows) {
  std::size_t width = 4;
  for (const Comparison* row : rows) width = std::max(width, row->case_line.size());
  const bool has_peers = std::any_of(rows.begin(), rows.end(),
                                     [](const Comparison* row) { return !row->peers.empty(); });
  const DeviceInfo& device = rows.front()->device;
  std::string text =
      fmt::format("{} ({}, {})\n{:{}}  {:>10}  {:>6}  {:>10}  {:>5}{}\n", rows.front()->target,
                  device.name, device.driver, "case", width, "flipfold", "GB/s", "ceiling", "share",
                  has_peers ? "  best peer                 ratio" : "");
  double log_sum = 0;
  int large = 0;
  for (const Comparison* row : rows) {
    text += fmt::format("{:{}}  ", row->case_line, width);
    if (!row->flipfold) {
      text += has_peers ? fmt::format("{:37}{}\n", "not run", against_peers(*row))
                        : "unsupported: " + row->judgement.detail + "\n";
    } else if (!row->flipfold->correct || !row->ceiling->correct) {
      text += "WRONG: " +
              (row->flipfold->correct ? "the ceiling skipped bytes" : row->judgement.detail) + "\n";
    } else {
      const double share = row->ceiling->median / row->flipfold->median;
      text += fmt::format("{:>10}  {:6.1f}  {:>10}  {:4.0f}%{}\n", duration(row->flipfold->median),
                          static_cast<double>(row->traffic.total()) / row->flipfold->median / 1e9,
                          duration(row->ceiling->median), 100 * share,
                          has_peers ? against_peers(*row) : "");
      if (row->traffic.total() < large_bytes) continue;
      log_sum += std::log(share);
      ++large;
    }
  }
  if (large == 0) return text;
  return text +
         fmt::format("{}: {:.0f}% of the ceiling, as the geometric mean of {} large case{}\n",
                     rows.front()->target, 100 * std::exp(log_sum / large), large,
                     large == 1 ? "" : "s");
}

}  // namespace

std::string summarise(const std::vector<Comparison>& comparisons) {
  std::vector<std::vector<const Comparison*>> by_target;
  for (const Comparison& comparison : comparisons) {
    const auto found = std::find_if(by_target.begin(), by_target.end(), [&](const auto& rows) {
      return rows.front()->target == comparison.target;
    });
    (found == by_target.end() ? by_target.emplace_back() : *found).push_back(&comparison);
  }
  std::string text;
  for (const auto& rows : by_target) text += (text.empty() ? "" : "\n") + table(rows);
  for (const Comparison& comparison : comparisons) {
    if (!comparison.sweep.empty()) text += "\n" + sweep_table(comparison);
  }
  return text;
}

}  // namespace flipfold::conformance
