// GoogleTest's own main reports a skip as a pass, and so does a filter that selects nothing.
#include <gtest/gtest.h>

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  ::testing::InitGoogleTest(&argc, argv);
  if (RUN_ALL_TESTS() != 0) return 1;
  const ::testing::UnitTest& tests = *::testing::UnitTest::GetInstance();
  if (tests.test_to_run_count() == 0) return 1;
  return tests.skipped_test_count() > 0 ? skipped : 0;
}
