#include "report/sections.hpp"

namespace flipfold::conformance::report {
namespace {

Span answer_span(const std::string& cell) {
  if (cell == "yes") return {"✓ yes", Style::good};
  if (cell.starts_with("no")) return {"≠ " + cell, Style::caution};
  return cell == "?" ? Span("– not known", Style::absent) : Span(cell);
}

void write_evidence(Writer& out, const Probed& probed, const std::string& title) {
  bool is_open = false;
  for (const ProbeResult& result : probed.target.results) {
    if (result.replays.empty() && result.notes.empty()) continue;
    if (!std::exchange(is_open, true)) out.open_fold("The calls and notes for " + title);
    out.paragraph({{result.case_line, Style::code}});
    for (const auto& [field, difference] : result.replays) {
      out.paragraph({"These show that it is not ", {field, Style::code}, ":"});
      out.listing(replay_lines(difference, probed.target.invocation));
    }
    for (const std::string& note : result.notes) out.paragraph({note});
  }
  if (is_open) out.close_fold();
}

}  // namespace

void write_probes(Writer& out, const Collection& results) {
  out.paragraph(
      {"Whether one output keeps its bits when the call is repeated, when there are more outputs, "
       "and when its terms lie otherwise in memory. A change is no fault, unless the target "
       "promises none. The last two columns are the bits of the narrowest total, and the most "
       "additions "
       "between a term and the result."});
  const auto title = [](const Probed& one) {
    return title_of(one.target.name, one.target.library, one.place);
  };
  Table table{Table::Look::words, {"Target", "Case"}};
  table.heads.insert(table.heads.end(), probe_columns.begin(), probe_columns.end());
  for (const Probed& probed : results.probed) {
    for (const ProbeResult& result : probed.target.results) {
      std::vector<Cell>& row = table.rows.emplace_back(
          std::vector<Cell>{{title(probed), {probed.target.device.emulated ? "emulated" : ""}},
                            Span(result.case_line, Style::code)});
      for (const std::string& cell : probe_cells(result)) row.emplace_back(answer_span(cell));
    }
  }
  out.table(table);
  for (const Probed& probed : results.probed) write_evidence(out, probed, title(probed));
}

}  // namespace flipfold::conformance::report
