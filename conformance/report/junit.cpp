#include "report/junit.hpp"

#include <fmt/format.h>

#include <map>

#include "runner/summary.hpp"

namespace flipfold::conformance {
namespace {

/// A worker may print any byte, and XML can hold only some.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const unsigned char c : text) {
    const bool printable = (c >= ' ' && c < 127) || c == '\n' || c == '\t';
    const bool markup =
        std::string_view("<>&\"").find(static_cast<char>(c)) != std::string_view::npos;
    safe +=
        markup ? fmt::format("&#{};", c) : std::string(1, printable ? static_cast<char>(c) : '?');
  }
  return safe;
}

class Suite {
 public:
  explicit Suite(const std::string& target) : name_(escaped(target)) {}

  /// `element` is empty for a pass.
  void add(std::string_view test, const std::string& element = "", std::string_view message = "",
           std::string_view text = "") {
    ++counts_[element];
    ++tests_;
    body_ += fmt::format(R"(    <testcase classname="{}" name="{}">)", name_, escaped(test));
    if (!element.empty())
      body_ +=
          fmt::format(R"(<{0} message="{1}">{2}</{0}>)", element, escaped(message), escaped(text));
    body_ += "</testcase>\n";
  }

  std::string finish() {
    return fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n{}  "
        "</testsuite>\n",
        name_, tests_, counts_["failure"], counts_["error"], counts_["skipped"], body_);
  }

 private:
  std::string name_;
  std::string body_;
  int tests_ = 0;
  std::map<std::string, int> counts_;
};

}  // namespace

std::string junit_of(const ConformanceRun& run) {
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"flipfold\">\n";
  for (const TargetResult& result : run.targets) {
    Suite suite(result.target);
    for (const ClauseResult& row : result.clauses) {
      const Finding* const shown = row.foremost();
      if (shown == nullptr) {
        suite.add(row.clause->id, row.verdict() == Verdict::pass ? "" : "skipped",
                  name(row.verdict()));
        continue;
      }
      const char* const element = shown->expected || !is_failure(shown->verdict) ? "skipped"
                                  : shown->verdict == Verdict::fail              ? "failure"
                                                                                 : "error";
      suite.add(row.clause->id, element,
                fmt::format("{}{}: {}", shown->expected ? "known " : "", name(shown->verdict),
                            shown->detail),
                describe(row, result, run.replay_options));
    }
    for (const std::string& line : result.unexpected_passes)
      suite.add(line, "failure", "an unexpected pass");
    if (result.unchecked != 0)
      suite.add("the rest", "error", fmt::format("{} parts were not finished", result.unchecked));
    if (!result.checked_anything()) suite.add("anything", "error", "nothing was checked");
    for (const std::string& doubt : doubts_about(result, run.scope()))
      suite.add("enough evidence", "error", doubt);
    text += suite.finish();
  }
  for (const auto& [target, reason] : run.absent) {
    Suite suite(target);
    suite.add("anything", "error", reason);
    text += suite.finish();
  }
  return text + "</testsuites>\n";
}

}  // namespace flipfold::conformance
