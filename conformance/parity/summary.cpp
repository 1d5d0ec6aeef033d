#include "parity/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace flipfold::conformance {
namespace {

std::string against_peers(const CaseTimings& timings, const Entry& own) {
  std::string text = "no peer";
  if (const Entry* const best = timings.best_rival(own)) {
    text = fmt::format("{:13} {:>8}", best->target, format_duration(best->timing.median));
    if (own.is_timed()) {
      text += fmt::format("  {:5.2f}{}", own.timing.median / best->timing.median,
                          is_tie(own.timing, best->timing) ? " tie" : "");
    }
  }
  for (const Entry& other : timings.entries) {
    if (other.is_wrong()) text += fmt::format("  ({} is WRONG: {})", other.target, other.detail);
    if (timings.beats_ceiling(other)) text += fmt::format("  ({} beat the ceiling)", other.target);
  }
  return text;
}

std::string own_columns(const CaseTimings& timings, const Entry& own) {
  if (!own.is_timed()) return own.is_wrong() ? "WRONG" : "unsupported";
  std::string text = fmt::format("{:>8}  {:5.0f}%  {:6.1f}", format_duration(own.timing.median),
                                 100 * own.timing.spread,
                                 1e-9 * static_cast<double>(timings.bytes) / own.timing.median);
  if (const Entry* const ceiling = timings.ceiling()) {
    text += fmt::format("  {:>8}  {:4.0f}%", format_duration(ceiling->timing.median),
                        100 * ceiling->timing.median / own.timing.median);
  }
  return text;
}

std::string means(const std::string& target, const TargetSummary& target_summary) {
  const auto over = [&](const TargetSummary::Mean& mean) {
    return fmt::format("over {} {}case{}", mean.cases,
                       target_summary.of_large_cases ? "large " : "", mean.cases == 1 ? "" : "s");
  };
  std::vector<std::string> parts;
  if (const auto& mean = target_summary.to_ceiling; mean.cases > 0)
    parts.push_back(fmt::format("{:.0f}% of the ceiling {}", 100 / mean.ratio, over(mean)));
  if (const auto& mean = target_summary.to_rival; mean.cases > 0)
    parts.push_back(fmt::format("{:.2f} of the best peer's time {}", mean.ratio, over(mean)));
  return parts.empty() ? "" : fmt::format("{}: {}\n", target, fmt::join(parts, "; "));
}

/// Nothing for a few cases, whose table says as much.
std::string shares(const std::string& target, const std::vector<CaseTimings>& cases_timed) {
  std::vector<std::pair<double, const CaseTimings*>> found;
  for (const CaseTimings& timings : cases_timed) {
    const Entry* const own = timings.find(target);
    if (timings.is_large() && own != nullptr && own->is_timed() && timings.ceiling() != nullptr)
      found.emplace_back(100 * timings.ceiling()->timing.median / own->timing.median, &timings);
  }
  if (found.size() < 3) return "";
  std::sort(found.begin(), found.end());
  return fmt::format("{}: the median share is {:.0f}%, and the least {:.0f}%, on {}\n", target,
                     found[(found.size() - 1) / 2].first, found[0].first,
                     found[0].second->case_line);
}

std::string knob(const char* name, const std::optional<std::int64_t>& value) {
  return value ? fmt::format("{}={}", name, *value) : "";
}

/// A line for each block size, and a column for each number of items.
std::string sweep_table(const CaseTimings& timings, const Entry& own) {
  std::string heads;
  std::string lines;
  const Entry* first = nullptr;
  const Entry* last = nullptr;
  for (const Entry& point : timings.sweep) {
    if (point.target != own.target) continue;
    if (first == nullptr) first = &point;
    if (last == nullptr || point.block_size != last->block_size)
      lines += fmt::format("\n  {:16}", knob("block_size", point.block_size));
    if (point.block_size == first->block_size)
      heads += fmt::format("{:>12}", knob("items", point.items_per_thread));
    lines += fmt::format("{:>12}", point.is_timed()   ? format_duration(point.timing.median)
                                   : point.is_wrong() ? "WRONG"
                                                      : "unsupported");
    last = &point;
  }
  if (first == nullptr) return "";
  std::string text =
      fmt::format("\n{} on {}\n{:18}{}{}\n", timings.case_line, own.target, "", heads, lines);
  if (const Entry* const best = timings.best_point(own.target); best != nullptr && own.is_timed()) {
    text +=
        fmt::format("  best: {} {}, {:.2f} times as fast as the case as given{}\n",
                    knob("items_per_thread", best->items_per_thread),
                    knob("block_size", best->block_size), own.timing.median / best->timing.median,
                    is_tie(own.timing, best->timing) ? ", which is a tie" : "");
  }
  return text;
}

}  // namespace

std::string summarise(const DeviceInfo& device, const std::vector<CaseTimings>& cases_timed) {
  if (cases_timed.empty()) return "";
  std::size_t width = 4;
  for (const CaseTimings& timings : cases_timed) width = std::max(width, timings.case_line.size());
  const std::vector<std::string> targets = targets_of(cases_timed);
  std::string text =
      fmt::format("{} ({}, {})\n{:{}}  {:>8}  spread    GB/s   ceiling  share  {:22}  ratio\n",
                  targets.front(), device.name, device.driver, "case", width, "time", "best peer");
  for (const CaseTimings& timings : cases_timed) {
    const Entry& own = timings.entries.front();
    text += fmt::format("{:{}}  {:41}  {}\n", timings.case_line, width, own_columns(timings, own),
                        against_peers(timings, own));
  }
  for (const std::string& target : targets)
    text += means(target, summarize_target(target, cases_timed));
  text += shares(targets.front(), cases_timed);
  for (const CaseTimings& timings : cases_timed) {
    for (const Entry& entry : timings.entries) text += sweep_table(timings, entry);
  }
  return text + "\n";
}

}  // namespace flipfold::conformance
