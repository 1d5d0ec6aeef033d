#include <cstdio>
#include <flipfold/laws.hpp>

namespace ff = flipfold;

// It is associative, but it was wrong to call it commutative.
FLIPFOLD_COMMUTATIVE_REDUCTION(
    LastSet, int32_t combine(int32_t a, int32_t b) { return b != 0 ? b : a; });

int main() try {
  auto found = ff::check_laws(LastSet{}, rc::gen::inRange<int32_t>(0, 1000), {.identity = 0});
  if (found) std::puts(found->law.c_str());                                 // prints: commutativity
  if (found) std::printf("%d\n", found->operands[0] + found->operands[1]);  // prints: 3
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
