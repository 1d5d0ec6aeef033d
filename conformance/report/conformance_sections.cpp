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
      cell.first.emplace_back(row->passed < row->cases
                                  ? fmt::format(" {}/{}", row->passed, row->cases)
                                  : fmt::format(" {}", row->passed),
                              Style::faint);
    }
    if (has_findings || !brief) table.rows.push_back(std::move(cells));
  }
  if (table.rows.empty()) return out.paragraph({"No target fails a clause, or differs from one."});
  out.table(table);
}

void write_finding(Writer& out, const Column& column, const ClauseResult& row, bool brief) {
  const Finding& finding = *row.foremost();
  Line head{verdict_span(finding.verdict), " ", {title_of(column), Style::strong}};
  if (brief) head.insert(head.end(), {", ", {row.clause->id, Style::code}});
  if (finding.expected) head.emplace_back(" (known)");
  if (row.findings.size() > 1)
    head.emplace_back(fmt::format(" The smallest of {} kinds of case.", row.findings.size()),
                      Style::faint);
  out.paragraph(head);
  out.paragraph({{finding.shrunk, Style::code}});
  out.paragraph({finding.detail});
  out.listing(replay_command(finding.shrunk, column.result.invocation) + column.run.replay_options);
  if (brief || finding.log.empty()) return;
  out.open_fold("What it printed");
  out.listing(finding.log);
  out.close_fold();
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
