#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/report.hpp"
#include "report/sections.hpp"

namespace flipfold::conformance::report {
namespace {

std::string joined(std::vector<std::string> parts, std::string_view between = ", ") {
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, between));
}

std::string unless_none(int count, std::string_view words) {
  return count == 0 ? "" : fmt::format("{} {}", count, words);
}

Cell conformance_cell(const Column* column) {
  if (column == nullptr) return {{"· not checked", Style::absent}};
  const TargetResult& result = column->result;
  const int unsupported = result.count(Verdict::unsupported);
  const int failed = result.count(Verdict::fail);
  const int not_run = static_cast<int>(clauses().size() - result.clauses.size());

  Span verdict{unsupported == 0 ? "✓ conforms" : "✓ where supported", Style::good};
  if (failed > 0) {
    verdict = {"✗ fails " + counted(failed, "clause"), Style::bad};
  } else if (!result.checked_anything()) {
    verdict = {"– nothing checked", Style::absent};
  } else if (result.unchecked != 0 || column->lacks_shards()) {
    verdict = {"… incomplete", Style::caution};
  } else if (!column->doubts().empty()) {
    verdict = verdict_span(Verdict::inconclusive);
  } else if (result.device.emulated) {
    verdict = {"◌ emulated only", Style::caution};
  } else if (not_run > 0 || !column->run.filters.empty()) {
    verdict = {"… partly checked", Style::caution};
  } else if (column->run.level == Level::quick) {
    verdict.text = "✓ smoke test";
  }
  verdict.anchor = "conformance";
  return {verdict,
          {joined({unless_none(result.count(Verdict::pass),
                               result.device.emulated ? "on an emulator" : "pass"),
                   unless_none(result.count(Verdict::differs), "differ"),
                   unless_none(result.count(Verdict::inconclusive), "inconclusive"),
                   unless_none(unsupported, "unsupported"), unless_none(not_run, "not run")})}};
}

Cell rival_cell(const TargetSummary& target_summary) {
  const TargetSummary::Mean& mean = target_summary.to_rival;
  if (mean.cases == 0) return {{"– no peer", Style::absent}};
  const bool tie = mean.ties == mean.cases || is_tie({mean.ratio}, {1});
  return {ratio_span(mean.ratio, tie),
          {joined({unless_none(mean.faster, "faster"), unless_none(mean.ties, "tied"),
                   unless_none(mean.slower(), "slower")})}};
}

Cell ceiling_cell(const TargetSummary& target_summary) {
  const TargetSummary::Mean& mean = target_summary.to_ceiling;
  if (mean.cases == 0) return {{"– no ceiling", Style::absent}};
  Cell cell{{percent(1 / mean.ratio), Style::strong},
            {counted(mean.cases, target_summary.of_large_cases ? "large case" : "small case")}};
  cell.bar = 1 / mean.ratio;
  return cell;
}

/// A wrong result is worse than any slow one.
Cell worst_cell(const Subject& subject, const TargetSummary& target_summary,
                const Options& options) {
  for (const CaseTimings& timings : subject.arena->cases_timed) {
    const Entry* const entry = timings.find(subject.target);
    if (entry == nullptr || !entry->is_wrong()) continue;
    return {{case_text(timings.case_line, options), Style::code},
            {{"✗ wrong on " + counted(target_summary.wrong, "case"), Style::bad}}};
  }
  const CaseTimings* const worst = target_summary.to_ceiling.cases > 0
                                       ? target_summary.to_ceiling.worst
                                       : target_summary.to_rival.worst;
  if (worst == nullptr) return {{"–", Style::absent}};
  const Entry& entry = *worst->find(subject.target);
  Cell cell{{case_text(worst->case_line, options), Style::code}};
  if (target_summary.to_ceiling.cases > 0)
    cell.second.emplace_back(percent(1 / target_summary.to_ceiling.worst_ratio) +
                             " of the ceiling");
  if (const Entry* const rival = worst->best_rival(entry)) {
    const Span ratio = ratio_span(entry.timing, rival->timing);
    cell.second.insert(cell.second.end(), {cell.second.empty() ? "" : "; ", ratio,
                                           (ratio.style == Style::even ? " with " : " than ") +
                                               title_of(*subject.arena, rival->target)});
  }
  return cell;
}

std::vector<Cell> overview_row(const Subject& subject, const Options& options) {
  const Library& library = subject.library();
  const DeviceInfo& device = subject.device();
  std::vector<Cell> row{{{title_of(subject.target, library, subject.place()), Style::strong},
                         {joined({library.name == "flipfold" ? device.driver : library.version,
                                  library.name == "flipfold" ? "" : "on " + device.id,
                                  device.emulated ? "emulated" : ""})}},
                        conformance_cell(subject.column)};
  const TargetSummary target_summary =
      subject.arena == nullptr ? TargetSummary{}
                               : summarize_target(subject.target, subject.arena->cases_timed);
  if (target_summary.timed == 0) {
    row.insert(row.end(), 2, Span("· not timed", Style::absent));
  } else {
    row.insert(row.end(), {rival_cell(target_summary), ceiling_cell(target_summary)});
  }
  row.push_back(subject.arena == nullptr ? Span("–", Style::absent)
                                         : worst_cell(subject, target_summary, options));
  return row;
}

std::string describe(const Machine& machine) {
  if (machine.cpu.empty()) return machine.label.empty() ? "not recorded" : machine.label;
  return joined({machine.label, machine.cpu, counted(machine.cores, "core"),
                 fmt::format("{} GiB", machine.memory_gib), machine.system});
}

std::string describe_build(const Origin& origin) {
  return joined(
      {"flipfold " + origin.version, origin.commit.empty() ? "" : "commit " + origin.commit});
}

std::string describe_run(const Column* column) {
  if (column == nullptr) return "";
  const ConformanceRun& run = column->run;
  const std::array levels{"quick", "default", "thorough"};
  return joined({fmt::format("{} level", levels[static_cast<std::size_t>(run.level)]),
                 fmt::format("seed {}", run.seed),
                 run.hunt_seconds > 0 ? fmt::format("a hunt of {} s", run.hunt_seconds) : "",
                 run.shard == "1/1" ? "" : fmt::format("shards {}", fmt::join(column->shards, " ")),
                 run.filters + run.replay_options});
}

}  // namespace

std::string summary_lines(const Collection& results) {
  std::string text;
  for (const Subject& subject : results.subjects()) {
    if (subject.library().name != "flipfold") continue;
    text += fmt::format("{}: {}", subject.target, conformance_cell(subject.column).first[0].text);
    const TargetSummary target_summary =
        subject.arena == nullptr ? TargetSummary{}
                                 : summarize_target(subject.target, subject.arena->cases_timed);
    if (target_summary.wrong > 0)
      text += "; ✗ wrong on " + counted(target_summary.wrong, "timed case");
    if (target_summary.to_ceiling.cases > 0) {
      const Cell share = ceiling_cell(target_summary);
      text += fmt::format("; {} of the memory ceiling on {}", share.first[0].text,
                          share.second[0].text);
    }
    if (target_summary.to_rival.cases > 0)
      text += "; against the best peer: " + rival_cell(target_summary).first[0].text;
    text += "\n";
  }
  return text;
}

void write_overview(Writer& out, const Collection& results, const Options& options) {
  std::vector<Subject> subjects = results.subjects();
  std::vector<std::string> origins;
  Table table{
      Table::Look::cards,
      {"Target", "Conformance", "Against the best peer", "Share of the ceiling", "Worst case"}};
  put_first(subjects, [&](const Subject& one) { return one.target == options.subject; });
  for (const Subject& subject : subjects) {
    table.rows.push_back(overview_row(subject, options));
    const std::string origin =
        describe(subject.origin().machine) + "; " + describe_build(subject.origin());
    if (std::find(origins.begin(), origins.end(), origin) == origins.end())
      origins.push_back(origin);
  }
  for (const std::string& origin : origins) out.paragraph({{origin, Style::faint}});
  if (!table.rows.empty()) out.table(table);

  std::vector<std::string> notes;
  if (!results.arenas.empty()) {
    notes.emplace_back(
        "Speeds are geometric means over a target's large cases. A case's best peer is the fastest "
        "other target on that device with a right result, flipfold included. The ceiling is the "
        "fastest plain pass over the same bytes.");
  }
  if (std::any_of(results.columns.begin(), results.columns.end(),
                  [](const Column& one) { return one.run.level == Level::quick; }))
    notes.emplace_back("Conformance is from the quick level, which is a smoke test.");
  if (options.column_major) notes.emplace_back("Timed cases are column-major, with dims from 1.");
  std::vector<std::string> absent;
  for (const auto& [target, reason] : results.absent) absent.push_back(target);
  if (!absent.empty()) notes.push_back("Not available here: " + joined(absent) + ".");
  if (!notes.empty()) out.paragraph({{joined(notes, " "), Style::faint}});
  for (const Arena& arena : results.arenas) {
    if (!arena.complete)
      out.paragraph({{"… incomplete", Style::caution},
                     " The timing run on " + title_of(arena) + " was cut short."});
  }
}

void write_changes(Writer& out, const Changes& changes, const Options& options) {
  using enum Change::Kind;
  const std::array<Span, 6> kinds{{{"✗ broke", Style::bad},
                                   {"▼ slower", Style::bad},
                                   {"≈ slower, as was the ceiling", Style::even},
                                   {"✓ fixed", Style::good},
                                   {"▲ faster", Style::good},
                                   {"≠ changed", Style::caution}}};
  out.heading(2, "Since the baseline", "changes");
  out.paragraph({fmt::format("Of {}: {} broke, {} slower, {} fixed, {} faster.",
                             counted(changes.compared, "result"), changes.count(broke),
                             changes.count(slower), changes.count(fixed), changes.count(faster)),
                 changes.missing == 0
                     ? ""
                     : fmt::format(" Another {} in the baseline could not be compared: not run "
                                   "this time, or timed on other hardware.",
                                   changes.missing)});
  if (changes.list.empty()) return;
  Table table{Table::Look::words, {"Change", "Target", "Clause or case", "Before", "Now"}};
  for (const Change& change : changes.list) {
    table.rows.push_back(
        {kinds[static_cast<std::size_t>(change.kind)], Span(change.target),
         change.is_case ? Span(case_text(change.what.text, options), Style::code) : change.what,
         change.before, change.after});
  }
  out.table(table);
}

void write_setup(Writer& out, const Collection& results) {
  Table table{Table::Look::words, {"Target", "Library", "Device and driver", "Machine", "Suite"}};
  for (const Subject& subject : results.subjects()) {
    const Library& library = subject.library();
    const DeviceInfo& device = subject.arena != nullptr ? subject.arena->device : subject.device();
    const Origin& origin = subject.origin();
    // On the CPU, a device's name and driver are flipfold's own SIMD target and library.
    const bool says_more = library.name == "flipfold" || device.id != "cpu";
    table.rows.push_back(
        {Span(title_of(subject.target, library, subject.place())),
         Span(joined({library.name, library.version}, " ")),
         {joined({device.id, says_more && device.name != device.id ? device.name : ""}, ": "),
          {joined({says_more ? device.driver : "",
                   says_more && device.compute_units > 0
                       ? counted(device.compute_units, "compute unit")
                       : "",
                   device.emulated ? "emulated" : ""})}},
         Span(describe(origin.machine)),
         {describe_build(origin), {joined({origin.compiler, describe_run(subject.column)})}}});
  }
  for (const auto& [origin, target, place] : results.probed) {
    const auto is_listed = [&](const Subject& one) {
      return one.target == target.name && one.origin().machine == origin.machine;
    };
    if (std::ranges::any_of(results.subjects(), is_listed)) continue;
    table.rows.push_back({Span(title_of(target.name, target.library, place)),
                          Span(joined({target.library.name, target.library.version}, " ")),
                          Span(target.device.id), Span(describe(origin.machine)),
                          Span(describe_build(origin))});
  }
  out.table(table);
  for (const Column& column : results.columns) {
    for (const std::string& note : column.result.notes)
      out.paragraph({{title_of(column), Style::strong}, ": " + note});
  }
  for (const auto& [target, reason] : results.absent)
    out.paragraph({{target, Style::strong}, " was not run: " + reason});
}

}  // namespace flipfold::conformance::report
