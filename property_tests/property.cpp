#include "property.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "cases/values.hpp"
#include "cases/words.hpp"
#include "generators/rng.hpp"
#include "oracle/clause.hpp"
#include "runner/summary.hpp"

namespace flipfold::conformance {
namespace {

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* const text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no test sets it
  return text == nullptr ? otherwise : parse_unsigned(name, text);
}

}  // namespace

int effort() { return static_cast<int>(from_environment("FLIPFOLD_EFFORT", 100)); }

bool is_sampled(const Case& c) {
  return Rng(from_environment("FLIPFOLD_SEED", 0)).fork(to_string(c)).between(1, 100) <= effort();
}

void check_property(std::initializer_list<std::string_view> clauses, const Target& target,
                    Search settings, const Trial& property) {
  ASSERT_NE(clauses.size(), 0U) << "a property names the clauses that it checks";
  for (const std::string_view id : clauses) ASSERT_NE(find_clause(id), nullptr) << id;

  // Each test draws cases of its own.
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  const std::uint64_t seed = from_environment("FLIPFOLD_SEED", 0);
  settings.seed += seed << 8;
  for (const unsigned char c : std::string(test.test_suite_name()) + test.name()) {
    settings.seed = random_word(settings.seed, c);
  }
  settings.families = std::max(1, settings.families * effort() / 100);

  int passed = 0;
  int unsupported = 0;
  for (const Case& c : draw_cases(settings, target.declaration().supports)) {
    const Judgement judgement = property(c);
    if (judgement.verdict > Verdict::unsupported) {
      const Shrunk shrunk = shrink(c, judgement, property, 100);
      FAIL() << shrunk.judgement.detail << "\n  "
             << replay_command(to_string(shrunk.smallest), target.name())
             << "\n  with FLIPFOLD_SEED=" << seed;
    }
    passed += judgement.verdict == Verdict::pass ? 1 : 0;
    unsupported += judgement.verdict == Verdict::unsupported ? 1 : 0;
  }
  EXPECT_GT(passed, 0);
  EXPECT_TRUE(unsupported == 0 || !target.device().has_f64)
      << unsupported << " cases were unsupported";
  std::cout << passed << " cases passed, " << unsupported << " unsupported\n";
}

}  // namespace flipfold::conformance
