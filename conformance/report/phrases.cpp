#include "report/phrases.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "flipfold/error.hpp"

namespace flipfold::conformance::report {
namespace {

Case mirrored(Case c) {
  const std::int64_t rank = std::ssize(c.shape);
  std::reverse(c.shape.begin(), c.shape.end());
  for (auto* const list : {&c.source.strides, &c.destination.strides, &c.out_shape}) {
    if (*list) std::reverse((*list)->begin(), (*list)->end());
  }
  if (c.dims) {
    for (std::int64_t& dim : *c.dims) {
      if (dim >= -rank && dim < rank) dim = dim < 0 ? -dim : rank - dim;
    }
    std::sort(c.dims->begin(), c.dims->end());
  }
  if (c.range && c.range->start < INT64_MAX) ++c.range->start;
  return c;
}

}  // namespace

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string title_of(const std::string& target, const Library& library, const std::string& place) {
  return (library.name == "flipfold" ? "flipfold " : "") + target + (place.empty() ? "" : ", ") +
         place;
}

std::string title_of(const Column& column) {
  return title_of(column.result.target, column.result.library, column.place) +
         (column.result.device.emulated ? " (emulated)" : "");
}

std::string title_of(const Arena& arena, const std::string& target) {
  const auto library = arena.libraries.find(target);
  return title_of(target, library == arena.libraries.end() ? Library{} : library->second, "");
}

std::string title_of(const Arena& arena) {
  const DeviceInfo& device = arena.device;
  const std::string hardware = device.id == "cpu" ? arena.origin.machine.cpu : device.name;
  return device.id + (hardware.empty() || hardware == device.id ? "" : ": " + hardware) +
         (arena.place.empty() || arena.place == hardware ? "" : ", " + arena.place) +
         (device.emulated ? " (emulated)" : "");
}

std::string case_text(const std::string& line, const Options& options) {
  try {
    return options.column_major ? to_string(mirrored(parse_case(line))) : line;
  } catch (const InvalidArgument&) {
    return line + " (row-major)";
  }
}

Span verdict_span(Verdict verdict) {
  if (verdict == Verdict::pass) return {"✓ pass", Style::good};
  if (verdict == Verdict::unsupported) return {"– unsupported", Style::absent};
  if (verdict == Verdict::inconclusive) return {"? inconclusive", Style::caution};
  if (verdict == Verdict::differs) return {"≠ differs", Style::caution};
  return {fmt::format("✗ {}", name(verdict)), Style::bad};
}

Span clause_span(const Column& column, const ClauseResult* row) {
  if (row == nullptr) return {"· not run", Style::absent};
  if (row->verdict() == Verdict::pass && column.result.device.emulated)
    return {"◌ emulated", Style::caution};
  if (row->verdict() == Verdict::pass && row->tally.not_run > 0) return {"◐ in part", Style::even};
  Span span = verdict_span(row->verdict());
  if (is_failure(row->verdict()) && row->foremost()->expected) span.text += ", known";
  return span;
}

const ClauseResult* row_of(const TargetResult& result, const Clause& clause) {
  const auto found = std::find_if(result.clauses.begin(), result.clauses.end(),
                                  [&](const ClauseResult& row) { return row.clause == &clause; });
  return found == result.clauses.end() ? nullptr : &*found;
}

Span ratio_span(double ratio, bool is_tie) {
  if (is_tie) return {"≈ tie", Style::even};
  const double times = std::max(ratio, 1 / ratio);
  const int digits = times >= 99.95 ? 0 : times >= 9.995 ? 1 : 2;
  return ratio < 1 ? Span(fmt::format("▲ {:.{}f}× faster", times, digits), Style::good)
                   : Span(fmt::format("▼ {:.{}f}× slower", times, digits), Style::bad);
}

Span ratio_span(const Timing& own, const Timing& other) {
  return ratio_span(own.median / other.median, is_tie(own, other));
}

Cell time_cell(const Entry* entry) {
  if (entry == nullptr) return {{"· not run", Style::absent}};
  if (entry->verdict == Verdict::fail) return {{"✗ wrong", Style::bad}};
  if (!entry->is_timed()) return verdict_span(entry->verdict);
  Cell cell{format_duration(entry->timing.median)};
  if (entry->timing.samples > 0)
    cell.first.emplace_back(fmt::format(" ±{:.0f}%", 50 * entry->timing.spread), Style::faint);
  return cell;
}

std::string percent(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share < 0.0995 ? 1 : 0);
}

double bandwidth(const CaseTimings& timings, const Entry& entry) {
  return entry.is_timed() ? 1e-9 * static_cast<double>(timings.bytes) / entry.timing.median : 0;
}

std::string bandwidth_text(const CaseTimings& timings, const Entry& entry) {
  const double rate = bandwidth(timings, entry);
  return rate == 0 ? "" : fmt::format("{:.{}f}", rate, rate >= 99.95 ? 0 : rate >= 0.995 ? 1 : 2);
}

}  // namespace flipfold::conformance::report
