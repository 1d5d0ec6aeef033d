#include "report/report.hpp"

#include <algorithm>

#include "report/markdown_writer.hpp"
#include "report/sections.hpp"

namespace flipfold::conformance::report {
namespace {

constexpr const char* title = "Reverse and reduce: who is right, and who is fast";

std::string versus_title(const Options& options) {
  return options.subject + " against " + options.versus;
}

void write_speed(HtmlWriter& out, const Arena& arena, const Options& options) {
  const std::vector<std::string> leading = leading_targets(arena, options);
  if (leading.empty()) return;
  out.heading(3, title_of(arena), "");
  for (const std::string& target : leading) write_speed_table(out, arena, target, options);
  write_wrong_results(out, arena, options);
  write_size_charts(out, arena, options);
  write_sweeps(out, arena, options);
  out.paragraph({{"Every target on every case:", Style::strong}, " GB/s, so longer is faster."});
  write_bar_charts(out, arena, options);
  for (const std::string& target : targets_of(arena.cases_timed)) {
    if (std::find(leading.begin(), leading.end(), target) != leading.end()) continue;
    out.open_fold("The table of " + target);
    write_speed_table(out, arena, target, options);
    out.close_fold();
  }
  out.open_fold("Every median, minimum and first call");
  write_all_times(out, arena, options);
  out.close_fold();
}

}  // namespace

std::string html_report(const Collection& results, const Changes* changes, const Options& options) {
  HtmlWriter out(title);
  write_overview(out, results, options);
  if (changes != nullptr) write_changes(out, *changes, options);
  if (!options.versus.empty()) {
    out.heading(2, versus_title(options), "versus");
    write_versus(out, results, options);
  }
  if (!results.arenas.empty()) {
    out.heading(2, "Speed", "speed");
    out.paragraph(
        {"A time is the median of calls that took turns, with the data resident and the result "
         "checked. "
         "± is half the distance between its quartiles. Two times tie if those ranges overlap, or "
         "are within 3%. "
         "A large case moves 128 MiB or more."});
    for (const Arena& arena : results.arenas) write_speed(out, arena, options);
  }
  if (!results.columns.empty()) {
    out.heading(2, "Conformance", "conformance");
    out.paragraph(
        {"A cell leads to its clause, and to any failure's smallest case. The numbers are of cases "
         "passed. In part means that the target does not support the others. One that differs "
         "follows another convention, which it declared, or departs from a SHOULD."});
    write_coverage(out, results);
    write_matrix(out, results, false);
  }
  if (!results.probed.empty()) {
    out.heading(2, "Reproducibility", "reproducibility");
    write_probes(out, results);
  }
  out.heading(2, "Setup", "setup");
  write_setup(out, results);
  out.heading(2, "Specification", "specification");
  write_spec(out, results);
  return out.finish();
}

std::string markdown_report(const Collection& results, const Changes* changes,
                            const Options& options) {
  MarkdownWriter out(options.versus.empty() ? title : versus_title(options));
  options.versus.empty() ? write_overview(out, results, options)
                         : write_versus(out, results, options);
  if (changes != nullptr) write_changes(out, *changes, options);
  if (!options.versus.empty()) return out.finish();

  for (const Arena& arena : results.arenas) {
    out.open_fold("Speed on " + title_of(arena));
    for (const std::string& target : leading_targets(arena, options))
      write_speed_table(out, arena, target, options);
    write_wrong_results(out, arena, options);
    write_sweeps(out, arena, options);
    out.close_fold();
  }
  if (!results.columns.empty()) {
    out.open_fold("The clauses that some target fails or differs from");
    write_matrix(out, results, true);
    out.close_fold();
    write_failures(out, results);
    write_coverage(out, results);
  }
  if (!results.probed.empty()) {
    out.heading(2, "Reproducibility", "");
    write_probes(out, results);
  }
  out.open_fold("Setup");
  write_setup(out, results);
  out.close_fold();
  return out.finish();
}

}  // namespace flipfold::conformance::report
