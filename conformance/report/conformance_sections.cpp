#include <fmt/format.h>

#include <algorithm>

#include "report/sections.hpp"
#include "runner/summary.hpp"

namespace flipfold::conformance::report {
namespace {

/// In the order of the overview.
std::vector<const Column*> columns_of(const Collection& results) {
  std::vector<const Column*> columns;
  for (const Subject& subject : results.subjects()) {
    if (subject.column != nullptr) columns.push_back(subject.column);
  }
  return columns;
}

}  // namespace

void write_matrix(Writer& out, const Collection& results, bool brief) {
  const std::vector<const Column*> columns = columns_of(results);
  Table table{Table::Look::matrix, {"Clause"}};
  for (const Column* const column : columns) table.heads.push_back(title_of(*column));
  for (const Clause& clause : clauses()) {
    // A table for each chapter keeps the targets' names in sight.
    if (!brief && clause.file != table.heads.front()) {
      if (!table.rows.empty()) out.table(table);
      table.rows.clear();
      table.heads.front() = clause.file;
    }
    std::vector<Cell> cells{Span(clause.id, Style::code, clause.id)};
    bool has_findings = false;
    for (const Column* const column : columns) {
      const ClauseResult* const row = row_of(column->result, clause);
      has_findings = has_findings || (row != nullptr && !row->findings.empty());
      Span span = clause_span(*column, row);
      span.anchor = clause.id;
      Cell& cell = cells.emplace_back(span);
      if (row == nullptr || row->verdict() != Verdict::pass || brief) continue;
      const Tally& tally = row->tally;
      cell.first.emplace_back(tally.passed < tally.cases()
                                  ? fmt::format(" {}/{}", tally.passed, tally.cases())
                                  : fmt::format(" {}", tally.passed),
                              Style::faint);
    }
    if (has_findings || !brief) table.rows.push_back(std::move(cells));
  }
  if (table.rows.empty()) return out.paragraph({"No target fails a clause, or differs from one."});
  out.table(table);
}

void write_coverage(Writer& out, const Collection& results) {
  for (const Column* const column : columns_of(results)) {
    const TargetResult& result = column->result;
    for (const std::string& doubt : column->doubts())
      out.paragraph({verdict_span(Verdict::inconclusive),
                     " ",
                     {title_of(*column), Style::strong},
                     ": " + doubt + "."});
    if (result.cells.empty()) continue;
    const Tally all = result.total();
    out.open_fold(fmt::format("What was tried on {}: {} judged", title_of(*column),
                              counted(all.judged, "case")));
    const std::vector<std::string> ops = result.names_in_cells(&CellName::op);
    const auto tallies = result.by_op_and_type();
    Table table{Table::Look::figures, {"Type"}};
    table.heads.insert(table.heads.end(), ops.begin(), ops.end());
    for (const std::string& type : result.names_in_cells(&CellName::type)) {
      std::vector<Cell>& row = table.rows.emplace_back(std::vector<Cell>{Span(type, Style::code)});
      for (const std::string& op : ops) {
        const auto found = tallies.find({op, type});
        row.emplace_back(found == tallies.end() ? Span("–", Style::absent)
                                                : Span(std::to_string(found->second.judged)));
      }
    }
    out.table(table);
    out.paragraph(
        {fmt::format("The table has the valid calls that were judged. Another {} could not have "
                     "failed, and {} were not run.",
                     counted(all.not_judged, "case"), all.not_run)});
    if (!result.undeclared.empty())
      out.paragraph({"Not declared, and so not checked: " + describe(result.undeclared) + "."});
    out.close_fold();
  }
}

void write_finding(Writer& out, const Column& column, const ClauseResult& row, bool brief) {
  const std::vector<const Finding*> faults = faults_to_show(row);
  // A comment on a pull request has little room.
  const std::size_t shown = std::min<std::size_t>(faults.size(), brief ? 3 : 8);
  for (const Finding* const finding : std::span(faults).first(shown)) {
    Line head{verdict_span(finding->verdict), " ", {title_of(column), Style::strong}};
    if (brief) head.insert(head.end(), {", ", {row.clause->id, Style::code}});
    if (finding->expected) head.emplace_back(" (known)");
    out.paragraph(head);
    out.paragraph({{finding->shrunk, Style::code}});
    out.paragraph({finding->detail});
    if (finding->recurrence != Recurrence::always) out.paragraph({describe(finding->recurrence)});
    out.listing(replay_command(*finding, column.result.invocation) + column.run.replay_options);
    if (brief || finding->log.empty()) continue;
    out.open_fold("What it printed");
    out.listing(finding->log);
    out.close_fold();
  }
  if (shown < faults.size())
    out.paragraph(
        {{"The result file has " +
              counted(std::ssize(faults) - static_cast<std::int64_t>(shown), "more fault") + ".",
          Style::faint}});
}

void write_failures(Writer& out, const Collection& results) {
  for (const Column* const column : columns_of(results)) {
    if (column->result.conforms()) continue;
    out.open_fold("Failures of " + title_of(*column));
    for (const ClauseResult& row : column->result.clauses) {
      if (is_failure(row.verdict())) write_finding(out, *column, row, true);
    }
    out.close_fold();
  }
}

}  // namespace flipfold::conformance::report
