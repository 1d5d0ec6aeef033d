#include <fmt/format.h>

#include <algorithm>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "report/sections.hpp"

namespace flipfold::conformance::report {
namespace {

struct Opponent {
  const Arena* arena = nullptr;
  const Entry* entry = nullptr;
  int nearness = -1;
  bool in_same_run = false;
};

/// From the same timings if it is there, or else the same run, or else the same machine.
Opponent find_opponent(const Collection& results, const Arena& home, std::size_t index,
                       const std::string& target) {
  Opponent best;
  for (const Arena& arena : results.arenas) {
    const CaseTimings* const timings = arena.find(home.cases_timed[index].case_line);
    const Entry* const entry = timings == nullptr ? nullptr : timings->find(target);
    if (entry == nullptr) continue;
    const bool in_same_run = arena.files[timings - arena.cases_timed.data()] == home.files[index];
    const int nearness = &arena == &home                               ? 3
                         : in_same_run                                 ? 2
                         : arena.origin.machine == home.origin.machine ? 1
                                                                       : 0;
    if (nearness > best.nearness) best = {&arena, entry, nearness, in_same_run};
  }
  return best;
}

std::string with_version(const Arena& arena, const std::string& target) {
  const Library& library = arena.libraries.at(target);
  const bool is_label =
      library.name != target && library.name != "flipfold" && !library.name.empty();
  return fmt::format("{} ({}{}{}on {})", title_of(arena, target),
                     is_label ? library.name + " " : "", library.version,
                     library.version.empty() ? "" : " ", title_of(arena));
}

void write_conformance(Writer& out, const Collection& results, const Options& options,
                       const Machine& machine) {
  for (const Column& column : results.columns) {
    const TargetResult& result = column.result;
    if ((result.target != options.subject && result.target != options.versus) ||
        column.origin.machine != machine || result.conforms())
      continue;
    Line line{{"✗ " + title_of(column), Style::bad}, " fails"};
    for (const ClauseResult& row : result.clauses) {
      if (is_failure(row.verdict()))
        line.insert(line.end(), {" ", {row.clause->id, Style::code, row.clause->id}});
    }
    out.paragraph(line);
  }
}

/// Returns whether they share a case in this arena.
bool write_table(Writer& out, const Collection& results, const Arena& arena,
                 const Options& options) {
  Table table{
      Table::Look::figures,
      {"Case", title_of(arena, options.subject), "", "Ratio", "GB/s", "Share of the ceiling"}};
  TargetSummary::Mean mean;
  const Arena* theirs = nullptr;
  bool in_one_run = true;
  for (std::size_t i = 0; i < arena.cases_timed.size(); ++i) {
    const CaseTimings& timings = arena.cases_timed[i];
    const Entry* const own = timings.find(options.subject);
    if (own == nullptr) continue;
    const Opponent other = find_opponent(results, arena, i, options.versus);
    if (other.entry != nullptr) theirs = other.arena;
    if (own->verdict == Verdict::unsupported &&
        (other.entry == nullptr || !other.entry->is_timed()))
      continue;
    const bool both = own->is_timed() && other.entry != nullptr && other.entry->is_timed();
    if (both) mean.add(timings, own->timing, other.entry->timing);
    in_one_run = in_one_run && (!both || other.in_same_run);
    const Entry* const ceiling = own->is_timed() ? timings.ceiling() : nullptr;
    table.rows.push_back(
        {Span(case_text(timings.case_line, options), Style::code), time_cell(own),
         time_cell(other.entry), both ? ratio_span(own->timing, other.entry->timing) : "",
         Span(bandwidth_text(timings, *own)),
         Span(ceiling == nullptr ? "" : percent(ceiling->timing.median / own->timing.median))});
  }
  if (theirs == nullptr) return false;

  table.heads[2] = title_of(*theirs, options.versus);
  out.paragraph({with_version(arena, options.subject) + " against " +
                     with_version(*theirs, options.versus) + ".",
                 options.column_major ? " Shapes are column-major, and dims count from 1." : ""});
  out.table(table);
  if (mean.cases > 0) {
    out.paragraph(
        {fmt::format("Geometric mean of {}: ", counted(mean.cases, "case")),
         ratio_span(mean.ratio, mean.ties == mean.cases || is_tie({mean.ratio}, {1})),
         fmt::format(
             " ({} faster, {} tied, {} slower). Times are medians, of results that were checked.",
             mean.faster, mean.ties, mean.slower())});
  }
  if (!in_one_run)
    out.paragraph({{"! different runs", Style::caution},
                   " The two did not take turns, so the machine's own drift is in these ratios."});
  write_conformance(out, results, options, arena.origin.machine);
  return true;
}

}  // namespace

void write_versus(Writer& out, const Collection& results, const Options& options) {
  bool any = false;
  for (const Arena& arena : results.arenas) any = write_table(out, results, arena, options) || any;
  if (!any) {
    detail::refuse(quote(options.subject), " and ", quote(options.versus),
                   " have no timed case in common; give both to one run of flipfold parity");
  }
}

}  // namespace flipfold::conformance::report
