#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "parity/parity.hpp"

namespace flipfold::conformance {
namespace {

/// Several times a last-level cache.
constexpr std::int64_t large_bytes = std::int64_t{128} << 20;

std::string duration(double seconds) {
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3)
                         : fmt::format("{:.2f} us", seconds * 1e6);
}

std::string table(const std::vector<const Comparison*>& rows) {
  std::size_t width = 4;
  for (const Comparison* row : rows) width = std::max(width, row->case_line.size());
  const DeviceInfo& device = rows.front()->device;
  std::string text = fmt::format("{} ({}, {})\n{:{}}  {:>10}  {:>6}  {:>10}  {:>5}\n",
                                 rows.front()->target, device.name, device.driver, "case", width,
                                 "flipfold", "GB/s", "ceiling", "share");
  double log_sum = 0;
  int large = 0;
  for (const Comparison* row : rows) {
    text += fmt::format("{:{}}  ", row->case_line, width);
    if (row->judgement.verdict == Verdict::unsupported) {
      text += "unsupported: " + row->judgement.detail + "\n";
    } else if (!row->flipfold.correct || !row->ceiling.correct) {
      text += "WRONG: " +
              (row->flipfold.correct ? "the ceiling skipped bytes" : row->judgement.detail) + "\n";
    } else {
      const double share = row->ceiling.median / row->flipfold.median;
      text += fmt::format("{:>10}  {:6.1f}  {:>10}  {:4.0f}%\n", duration(row->flipfold.median),
                          static_cast<double>(row->traffic.total()) / row->flipfold.median / 1e9,
                          duration(row->ceiling.median), 100 * share);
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
  return text;
}

}  // namespace flipfold::conformance
