// The spec's clauses and examples, read from the text that the build embeds.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"

namespace flipfold::conformance {

struct Example {
  int line = 0;
  Case call;                           ///< With the `in` line as its data.
  std::optional<std::string> refused;  ///< The argument, if the example is of a refusal.
  std::optional<std::string> result;   ///< As in "i64[2]", where the example gives it.
  std::vector<std::string> out;
  std::vector<std::string> indices = {};
};

struct Clause {
  std::string id;
  std::string level;  ///< MUST or SHOULD.
  std::string file;   ///< As in "spec/reverse.md".
  int line = 0;
  bool has_reason = false;
  std::vector<Example> examples = {};
  std::string statement = {};  ///< The prose before its reason, as Markdown.
};

/// Throws InvalidArgument, with the file and line, for a malformed heading or example, and for an
/// example that stands in no clause.
std::vector<Clause> parse_chapter(std::string_view file, std::string_view text);

/// Every clause of the spec, in its order.
const std::vector<Clause>& clauses();

/// Each name of spec/differences.md, with the clause that it departs from.
const std::map<std::string, std::string, std::less<>>& named_differences();

/// Null if there is none.
const Clause* find_clause(std::string_view id);

}  // namespace flipfold::conformance
