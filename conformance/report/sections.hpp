// The parts of a report. Those that take an HtmlWriter are left out of Markdown.
#pragma once

#include "report/changes.hpp"
#include "report/html_writer.hpp"
#include "report/phrases.hpp"

namespace flipfold::conformance::report {

/// The first screen: a row for each target.
void write_overview(Writer& out, const Collection& results, const Options& options);
void write_changes(Writer& out, const Changes& changes, const Options& options);
/// Hardware, drivers, versions, commits and seeds; and the targets that were not there.
void write_setup(Writer& out, const Collection& results);

/// The subject against the other target, case by case. Throws InvalidArgument if they share none.
void write_versus(Writer& out, const Collection& results, const Options& options);

/// A target's table. It is against the best of the others on each case.
void write_speed_table(Writer& out, const Arena& arena, const std::string& target,
                       const Options& options);
/// The targets whose tables come first: the subject, flipfold, and users' own adapters.
std::vector<std::string> leading_targets(const Arena& arena, const Options& options);
void write_wrong_results(Writer& out, const Arena& arena, const Options& options);
void write_sweeps(Writer& out, const Arena& arena, const Options& options);
/// Every entry's median, minimum, spread and first call.
void write_all_times(Writer& out, const Arena& arena, const Options& options);
void write_bar_charts(HtmlWriter& out, const Arena& arena, const Options& options);
void write_size_charts(HtmlWriter& out, const Arena& arena, const Options& options);

/// What changes each probed target's bits, and the calls that show it.
void write_probes(Writer& out, const Collection& results);

/// Clauses by targets. With `brief`, only the clauses that some target fails or differs from.
void write_matrix(Writer& out, const Collection& results, bool brief);
/// The cases judged for each operator and type, what was not declared, and any lack of evidence.
void write_coverage(Writer& out, const Collection& results);
/// The shrunk case, what went wrong and the replay line, for each fault of a row.
void write_finding(Writer& out, const Column& column, const ClauseResult& row, bool brief);
void write_failures(Writer& out, const Collection& results);
/// Every chapter, with each finding beside its clause.
void write_spec(HtmlWriter& out, const Collection& results);

}  // namespace flipfold::conformance::report
