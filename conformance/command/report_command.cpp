// `flipfold report`.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cases/words.hpp"
#include "command/commands.hpp"
#include "command/console.hpp"
#include "core/text.hpp"
#include "files/output_file.hpp"
#include "report/report.hpp"

namespace flipfold::conformance {
namespace {

using report::Change;

bool is_markdown(const std::filesystem::path& path) {
  const std::string ending = detail::lowercase(path.extension().string());
  if (ending.empty() && is_stream(path)) return true;
  if (ending != ".html" && ending != ".htm" && ending != ".md" && ending != ".markdown")
    detail::refuse("-o is ", quote(path.string()), ", but must end in .html or .md");
  return ending[1] == 'm';
}

/// A file that is named twice counts once.
report::Collection collect(const std::vector<std::string>& paths) {
  std::vector<ResultFile> files;
  std::set<std::string_view> seen;
  for (const std::string& path : paths) {
    if (seen.insert(path).second) files.push_back(read_results(path));
  }
  report::Collection results(files);
  if (results.subjects().empty() && results.probed.empty())
    detail::refuse(quote(paths.front()), paths.size() == 1 ? " has" : " and the rest have",
                   " no results");
  return results;
}

std::vector<Change::Kind> fatal_kinds(const Given& list) {
  constexpr std::array<std::string_view, 2> names{"broke", "slower"};
  std::vector<Change::Kind> kinds;
  if (!list) return kinds;
  for (const std::string_view word : split(*list, ", "))
    kinds.push_back(parse_name("--fail-on", word, names) == 0 ? Change::Kind::broke
                                                              : Change::Kind::slower);
  if (kinds.empty()) detail::refuse("--fail-on takes broke, slower or both");
  return kinds;
}

}  // namespace

int run_report(const ReportArguments& arguments) {
  for (const std::string& path : arguments.outputs) {
    is_markdown(path);
    reserve_output(path);
  }
  const std::vector<Change::Kind> fatal = fatal_kinds(arguments.fail_on);
  const report::Collection results = collect(arguments.result_files);
  report::Options options{.column_major = arguments.column_major};
  if (arguments.subject) options.subject = results.resolve("--subject", *arguments.subject);
  if (arguments.versus) options.versus = results.resolve("--versus", *arguments.versus);
  if (arguments.versus && options.subject == options.versus)
    detail::refuse("--subject and --versus are both ", quote(options.subject),
                   "; give each a label, as in --target new=T");

  std::optional<report::Changes> changes;
  if (!arguments.baselines.empty())
    changes = find_changes(collect(arguments.baselines), results, options);
  if (!fatal.empty() && changes->compared == 0)
    detail::refuse("the baseline ", quote(arguments.baselines.front()),
                   " has nothing in common with the results");

  if (arguments.summary) say_text(report::summary_lines(results));
  for (const std::string& path : arguments.outputs) {
    write_file(path, {(is_markdown(path) ? report::markdown_report : report::html_report)(
                         results, changes ? &*changes : nullptr, options)});
    if (!is_standard_output(path)) say("Wrote {}\n", path);
  }
  if (!changes) return exit_success;
  int status = exit_success;
  for (const Change& change : changes->list) {
    if (change.kind != Change::Kind::broke && change.kind != Change::Kind::slower) continue;
    say("{}: {} on {}\n", change.kind == Change::Kind::broke ? "broke" : "slower",
        quote(change.what.text), quote(change.target));
    if (std::find(fatal.begin(), fatal.end(), change.kind) != fatal.end())
      status = exit_nonconforming;
  }
  return status;
}

}  // namespace flipfold::conformance
