#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/sections.hpp"
#include "targets/catalogue.hpp"

namespace flipfold::conformance::report {
namespace {

/// The best rival's name, or why there is none. A wrong peer is named either way.
Cell rival_cell(const Arena& arena, const CaseTimings& timings, const Entry& own,
                const Entry* rival) {
  std::vector<std::string> wrong;
  bool has_peers = false;
  for (const Entry& other : timings.entries) {
    if (&other == &own || other.role == Role::ceiling) continue;
    has_peers = true;
    if (other.is_wrong()) wrong.push_back(title_of(arena, other.target));
  }
  Cell cell{rival != nullptr ? Span(title_of(arena, rival->target))
                             : Span(!has_peers      ? "· no peer run"
                                    : wrong.empty() ? "– no peer has it"
                                                    : "– no peer is right",
                                    Style::absent)};
  if (!wrong.empty())
    cell.second.emplace_back(fmt::format("✗ wrong: {}", fmt::join(wrong, ", ")), Style::bad);
  return cell;
}

Cell share_cell(const CaseTimings& timings, const Entry& own) {
  const Entry* const ceiling = timings.ceiling();
  if (!own.is_timed() || ceiling == nullptr) return Span("");
  const double share = ceiling->timing.median / own.timing.median;
  Cell cell{(is_tie(own.timing, ceiling->timing) ? "≈ " : "") + percent(share)};
  cell.bar = share;
  if (timings.beats_ceiling(own)) cell.second.emplace_back("! above the ceiling", Style::caution);
  return cell;
}

std::string knob_text(const std::optional<std::int64_t>& value) {
  return value ? std::to_string(*value) : "its own";
}

void write_sweep(Writer& out, const Arena& arena, const CaseTimings& timings, const Entry& own,
                 const Options& options) {
  using Knob = std::optional<std::int64_t>;
  std::set<Knob> blocks;
  std::set<Knob> counts;
  for (const Entry& point : timings.sweep) {
    if (point.target != own.target) continue;
    blocks.insert(point.block_size);
    counts.insert(point.items_per_thread);
  }
  if (blocks.empty()) return;

  const Entry* const best = timings.best_point(own.target);
  Table table{Table::Look::figures, {"Block size"}};
  for (const Knob count : counts) table.heads.push_back(count ? counted(*count, "item") : "Time");
  for (const Knob block : blocks) {
    std::vector<Cell>& row = table.rows.emplace_back(1, Span(knob_text(block)));
    for (const Knob count : counts) {
      const auto point =
          std::find_if(timings.sweep.begin(), timings.sweep.end(), [&](const Entry& one) {
            return one.target == own.target && one.block_size == block &&
                   one.items_per_thread == count;
          });
      Cell& cell = row.emplace_back(time_cell(point == timings.sweep.end() ? nullptr : &*point));
      if (point == timings.sweep.end() || !point->is_timed()) continue;
      cell.bar = best->timing.median / point->timing.median;
      cell.second = {&*point == best ? Span("★ best", Style::good)
                     : is_tie(point->timing, best->timing)
                         ? Span("≈ tie", Style::even)
                         : Span(fmt::format("{:.2f}× the best's time", 1 / *cell.bar))};
    }
  }
  Line caption{{"Items per thread", Style::strong},
               " in " + title_of(arena, own.target) + ", for ",
               {case_text(timings.case_line, options), Style::code}};
  if (own.is_timed() && best != nullptr) {
    caption.insert(caption.end(), {". As given it takes " + format_duration(own.timing.median) +
                                       ". Against that, the best: ",
                                   ratio_span(best->timing, own.timing)});
  }
  out.paragraph(caption);
  out.table(table);
}

}  // namespace

std::vector<std::string> leading_targets(const Arena& arena, const Options& options) {
  const std::vector<std::string> all = targets_of(arena.cases_timed);
  std::vector<std::string> leading = all;
  std::erase_if(leading,
                [&](const std::string& one) { return is_bundled(one) && one != options.subject; });
  put_first(leading, [&](const std::string& one) { return one == options.subject; });
  return leading.empty() ? all : leading;
}

void write_speed_table(Writer& out, const Arena& arena, const std::string& target,
                       const Options& options) {
  for (const bool large : {true, false}) {
    Table table{Table::Look::figures,
                {large ? "Large case" : "Small case", title_of(arena, target), "GB/s", "Best peer",
                 "Peer's time", "Ratio", "Share of the ceiling"}};
    for (const CaseTimings& timings : arena.cases_timed) {
      const Entry* const own = timings.find(target);
      if (own == nullptr || timings.is_large() != large) continue;
      const Entry* const rival = timings.best_rival(*own);
      table.rows.push_back(
          {Span(case_text(timings.case_line, options), Style::code), time_cell(own),
           Span(bandwidth_text(timings, *own)), rival_cell(arena, timings, *own, rival),
           rival != nullptr ? time_cell(rival) : Span(""),
           rival != nullptr && own->is_timed() ? ratio_span(own->timing, rival->timing) : "",
           share_cell(timings, *own)});
    }
    if (!table.rows.empty()) out.table(table);
  }
}

void write_wrong_results(Writer& out, const Arena& arena, const Options& options) {
  Table table{Table::Look::words, {"Case", "Target", "Not timed", "Because"}};
  for (const CaseTimings& timings : arena.cases_timed) {
    for (const auto* const entries : {&timings.entries, &timings.sweep}) {
      for (const Entry& entry : *entries) {
        if (!entry.is_wrong()) continue;
        std::vector<Cell>& row = table.rows.emplace_back(std::vector<Cell>{
            Span(case_text(timings.case_line, options), Style::code),
            Span(title_of(arena, entry.target)), time_cell(&entry), Span(entry.detail)});
        if (entries == &timings.sweep) {
          row[0].second = {fmt::format("items per thread: {}; block size: {}",
                                       knob_text(entry.items_per_thread),
                                       knob_text(entry.block_size))};
        }
      }
    }
  }
  if (!table.rows.empty()) out.table(table);
}

void write_sweeps(Writer& out, const Arena& arena, const Options& options) {
  for (const CaseTimings& timings : arena.cases_timed) {
    for (const Entry& entry : timings.entries) write_sweep(out, arena, timings, entry, options);
  }
}

void write_all_times(Writer& out, const Arena& arena, const Options& options) {
  const auto known = [](double seconds) {
    return Span(seconds > 0 ? format_duration(seconds) : "");
  };
  Table table{Table::Look::figures,
              {"Case", "Target", "Median", "Minimum", "Samples", "First call"}};
  for (const CaseTimings& timings : arena.cases_timed) {
    for (const Entry& entry : timings.entries) {
      const bool is_first = &entry == &timings.entries.front();
      table.rows.push_back(
          {is_first ? Span(case_text(timings.case_line, options), Style::code) : "",
           Span(title_of(arena, entry.target)), time_cell(&entry), known(entry.timing.least),
           Span(entry.timing.samples > 0 ? std::to_string(entry.timing.samples) : ""),
           known(entry.first_call)});
    }
  }
  out.table(table);
}

}  // namespace flipfold::conformance::report
