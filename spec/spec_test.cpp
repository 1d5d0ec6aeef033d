// The spec against itself: its examples against its definitions, and its clauses against its
// checks.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "flipfold/error.hpp"
#include "generators/clause_checks.hpp"
#include "oracle/clause.hpp"
#include "oracle/expectation.hpp"

namespace flipfold::conformance {
namespace {

/// What is wrong with an example, or nothing.
std::string disagreement(const Example& example) {
  const Expectation expected = expect(example.call, make_memory(example.call), 1024);
  const std::string refused = expected.refused.empty() ? "nothing" : expected.refused.front();
  if (refused != example.refused.value_or("nothing")) return "the oracle refuses " + refused;
  if (example.refused) return "";

  const Place& out = expected.memory.destination;
  const std::string result = to_string(out.element) + to_string(IndexList(out.shape));
  if (example.result.value_or(result) != result) return "the result is " + result;
  if (std::ssize(example.out) != element_count(out.shape)) return "the result is " + result;
  if (example.out.empty() && !example.result) return "it states no result";

  const int parts = is_complex(out.element.dtype) ? 2 : 1;
  std::string wrong;
  out.for_each([&](std::int64_t position, std::int64_t byte) {
    const Bytes stated = parse_literal("out", example.out[position], out.element);
    const bool numbers = !expected.outputs.empty();
    bool agrees =
        numbers || std::equal(stated.begin(), stated.end(), expected.memory.at(out, byte));
    for (int part = 0; numbers && part < parts; ++part) {
      const Allowed& allowed = expected.outputs[position * parts + part];
      agrees = agrees && std::isfinite(allowed.tolerance) &&
               accepts(allowed, stated.data(), out.element, part);
    }
    if (!agrees) wrong += " " + out.index_of(position);
  });
  if (example.indices.size() != expected.indices.size()) return "it has the wrong count of indices";
  for (std::size_t i = 0; i < example.indices.size(); ++i) {
    if (std::stold(example.indices[i]) != expected.indices[i].value) wrong += " an index";
  }
  return wrong.empty() ? "" : "the oracle disagrees at" + wrong;
}

std::vector<std::string> unchecked(const std::vector<Clause>& all) {
  std::vector<std::string> ids;
  for (const Clause& clause : all) {
    const auto names_it = [&](const Check& check) { return check.clause == clause.id; };
    if (clause.examples.empty() && std::none_of(checks().begin(), checks().end(), names_it)) {
      ids.push_back(clause.id);
    }
  }
  return ids;
}

Example only_example(const std::string& text) {
  return parse_chapter("test", "### a.b (MUST)\n```example\n" + text + "\n```\n")
      .at(0)
      .examples.at(0);
}

TEST(Spec, ExamplesAgreeWithTheDefinitions) {
  for (const Clause& clause : clauses()) {
    for (const Example& example : clause.examples) {
      EXPECT_EQ(disagreement(example), "")
          << clause.file << ":" << example.line << ": " << to_string(example.call);
    }
  }
}

TEST(Spec, AWrongExampleIsNoticed) {
  EXPECT_EQ(disagreement(only_example("sum i32[2]\n in 1 2\n out 4")),
            "the oracle disagrees at []");
  EXPECT_EQ(disagreement(only_example("reverse i32[2]\n in 1 2\n out 2 2")),
            "the oracle disagrees at [1]");
  EXPECT_EQ(disagreement(only_example("sum i32[2]\n in 1 2\n out i32[] 3")), "the result is i64[]");
  EXPECT_EQ(disagreement(only_example("sum i32[2]\n refused dims")), "the oracle refuses nothing");
}

TEST(Spec, EveryClauseIsChecked) {
  ASSERT_FALSE(clauses().empty());
  EXPECT_EQ(unchecked(clauses()), std::vector<std::string>{});
  EXPECT_EQ(unchecked(parse_chapter("test", "### lone.rule (MUST)\n")),
            std::vector<std::string>{"lone.rule"});
}

TEST(Spec, EveryCheckNamesAClause) {
  for (const Check& check : checks()) EXPECT_NE(find_clause(check.clause), nullptr) << check.clause;
  EXPECT_THROW(parse_chapter("test", "## Prose\n```example\nsum i32[2]\n```\n"), InvalidArgument);
}

TEST(Spec, EveryClauseHasItsOwnIdALevelAndAReason) {
  std::set<std::string> ids;
  for (const Clause& clause : clauses()) {
    EXPECT_TRUE(ids.insert(clause.id).second) << clause.id;
    EXPECT_TRUE(clause.has_reason) << clause.id;
  }
  EXPECT_THROW(parse_chapter("test", "### no.level\n"), InvalidArgument);
}

}  // namespace
}  // namespace flipfold::conformance
