#include "parity/case_timings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

namespace flipfold::conformance {
namespace {

/// Where memory lies, and what ran before, move a median by this much with no spread to show it.
constexpr double least_noise = 0.03;

const Entry* fastest(const std::vector<Entry>& entries, const auto& takes_part) {
  const Entry* best = nullptr;
  for (const Entry& entry : entries) {
    if (entry.is_timed() && takes_part(entry) &&
        (best == nullptr || entry.timing.median < best->timing.median))
      best = &entry;
  }
  return best;
}

}  // namespace

Timing Timing::of(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const auto quantile = [&](double share) {
    const double place = share * static_cast<double>(samples.size() - 1);
    return std::lerp(samples[static_cast<std::size_t>(place)],
                     samples[static_cast<std::size_t>(std::ceil(place))],
                     place - std::floor(place));
  };
  return {quantile(0.5), samples.front(), (quantile(0.75) - quantile(0.25)) / quantile(0.5),
          static_cast<int>(samples.size())};
}

bool is_tie(const Timing& a, const Timing& b) {
  const auto& [fast, slow] = a.median <= b.median ? std::tie(a, b) : std::tie(b, a);
  // A few slow samples widen a spread, but bring no time below the least.
  const double slow_at_best = std::max(slow.median * (1 - slow.spread / 2), slow.least);
  return slow_at_best <= fast.median * (1 + fast.spread / 2) ||
         slow.median <= fast.median * (1 + least_noise);
}

const Entry* CaseTimings::find(std::string_view target) const {
  const auto found = std::find_if(entries.begin(), entries.end(),
                                  [&](const Entry& entry) { return entry.target == target; });
  return found == entries.end() ? nullptr : &*found;
}

const Entry* CaseTimings::ceiling() const {
  return fastest(entries, [](const Entry& entry) { return entry.role == Role::ceiling; });
}

const Entry* CaseTimings::best_rival(const Entry& entry) const {
  return fastest(entries, [&](const Entry& other) {
    return other.target != entry.target &&
           (other.role == Role::peer || (other.role == Role::flipfold && entry.role == Role::peer));
  });
}

const Entry* CaseTimings::best_point(std::string_view target) const {
  return fastest(sweep, [&](const Entry& point) { return point.target == target; });
}

bool CaseTimings::beats_ceiling(const Entry& entry) const {
  const Entry* const limit = ceiling();
  return limit != nullptr && entry.is_timed() && entry.timing.median < limit->timing.median &&
         !is_tie(entry.timing, limit->timing);
}

void TargetSummary::Mean::add(const CaseTimings& timings, const Timing& own, const Timing& other) {
  const double one = own.median / other.median;
  ratio = cases == 0 ? one : std::exp((cases * std::log(ratio) + std::log(one)) / (cases + 1));
  ++cases;
  if (is_tie(own, other)) {
    ++ties;
  } else if (one < 1) {
    ++faster;
  }
  if (one > worst_ratio) {
    worst_ratio = one;
    worst = &timings;
  }
}

TargetSummary summarize_target(std::string_view target,
                               const std::vector<CaseTimings>& cases_timed) {
  TargetSummary target_summary;
  for (const CaseTimings& timings : cases_timed) {
    const Entry* const entry = timings.find(target);
    if (entry == nullptr) continue;
    ++(entry->is_timed()   ? target_summary.timed
       : entry->is_wrong() ? target_summary.wrong
                           : target_summary.unsupported);
    target_summary.of_large_cases =
        target_summary.of_large_cases || (entry->is_timed() && timings.is_large());
  }
  for (const CaseTimings& timings : cases_timed) {
    const Entry* const entry = timings.find(target);
    if (entry == nullptr || !entry->is_timed() ||
        timings.is_large() != target_summary.of_large_cases)
      continue;
    if (const Entry* const rival = timings.best_rival(*entry))
      target_summary.to_rival.add(timings, entry->timing, rival->timing);
    if (const Entry* const ceiling = timings.ceiling())
      target_summary.to_ceiling.add(timings, entry->timing, ceiling->timing);
  }
  return target_summary;
}

std::vector<std::string> targets_of(const std::vector<CaseTimings>& cases_timed) {
  std::vector<std::string> targets;
  std::set<std::string_view> seen;
  for (const CaseTimings& timings : cases_timed) {
    for (const Entry& entry : timings.entries) {
      if (entry.role != Role::ceiling && seen.insert(entry.target).second)
        targets.push_back(entry.target);
    }
  }
  return targets;
}

std::string format_duration(double seconds) {
  double value = seconds * 1e9;
  const std::array units{"ns", "µs", "ms", "s"};
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{:.{}f} {}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, units[unit]);
}

}  // namespace flipfold::conformance
