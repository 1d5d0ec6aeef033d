#include "oracle/clause.hpp"

#include <algorithm>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "spec_text.hpp"

namespace flipfold::conformance {
namespace {

using detail::refuse;

class ChapterReader {
 public:
  explicit ChapterReader(std::string_view file) : file_(file) {}

  void read(std::string_view line, int number) {
    if (line.starts_with("```")) {
      in_example_ = !in_block_ && line == "```example";
      in_block_ = !in_block_;
      if (in_example_ && !in_clause_) refuse("an example stands in no clause");
    } else if (in_example_) {
      read_example(line, number);
    } else if (!in_block_ && line.starts_with('#')) {
      in_clause_ = line.starts_with("### ");
      if (in_clause_) read_heading(line, number);
    } else if (in_clause_ && line.starts_with("*Why.* ")) {
      clauses_.back().has_reason = true;
    } else if (in_clause_ && !in_block_ && !clauses_.back().has_reason && !line.empty() &&
               !line.starts_with('|')) {
      std::string& statement = clauses_.back().statement;
      statement += detail::concat(statement.empty() ? "" : "\n", line);
    }
  }

  std::vector<Clause> take() { return std::move(clauses_); }

 private:
  void read_heading(std::string_view line, int number) {
    const auto words = split(line, " ()");
    if (words.size() != 3 || (words[2] != "MUST" && words[2] != "SHOULD")) {
      refuse("a clause's heading is '### ID (MUST)' or '### ID (SHOULD)'");
    }
    clauses_.push_back({std::string(words[1]), std::string(words[2]), file_, number});
  }

  void read_example(std::string_view line, int number) {
    std::vector<Example>& examples = clauses_.back().examples;
    const auto words = split(line, " /");
    if (words.empty()) return;
    if (!line.starts_with(' ')) {
      examples.push_back({number, parse_case(line), {}, {}, {}});
      return;
    }
    if (examples.empty() || words.size() < 2) refuse("an example starts with a case line");
    Example& example = examples.back();
    if (words[0] == "in") {
      example.call.data.assign(words.begin() + 1, words.end());
    } else if (words[0] == "refused") {
      example.refused = words[1];
    } else if (words[0] == "out") {
      const bool typed = words[1].ends_with(']');
      if (typed) example.result = words[1];
      example.out.assign(words.begin() + (typed ? 2 : 1), words.end());
    } else if (words[0] == "at") {
      example.indices.assign(words.begin() + 1, words.end());
    } else {
      refuse("an example's lines start with in, out, at or refused");
    }
  }

  std::string file_;
  std::vector<Clause> clauses_;
  bool in_clause_ = false;
  bool in_block_ = false;
  bool in_example_ = false;
};

}  // namespace

std::vector<Clause> parse_chapter(std::string_view file, std::string_view text) {
  ChapterReader reader(file);
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t length = std::min(text.find('\n'), text.size());
    try {
      reader.read(text.substr(0, length), number);
    } catch (const InvalidArgument& error) {
      refuse(file, ":", number, ": ", error.what());
    }
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return reader.take();
}

const std::vector<Clause>& clauses() {
  static const std::vector<Clause> all = [] {
    std::vector<Clause> found;
    for (const auto& [name, text] : spec_text::files) {
      for (Clause& clause : parse_chapter(detail::concat("spec/", name), text)) {
        found.push_back(std::move(clause));
      }
    }
    return found;
  }();
  return all;
}

const std::map<std::string, std::string, std::less<>>& named_differences() {
  static const auto all = [] {
    std::map<std::string, std::string, std::less<>> found;
    for (const std::string_view line : split(spec_text::differences_md, "\n")) {
      if (!line.starts_with("| `")) continue;
      const auto cells = split(line, "|` ");
      found.emplace(cells[0], cells[1]);
    }
    return found;
  }();
  return all;
}

const Clause* find_clause(std::string_view id) {
  const auto found = std::find_if(clauses().begin(), clauses().end(),
                                  [&](const Clause& clause) { return clause.id == id; });
  return found == clauses().end() ? nullptr : &*found;
}

}  // namespace flipfold::conformance
