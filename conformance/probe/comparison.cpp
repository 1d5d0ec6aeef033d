#include "probe/comparison.hpp"

#include <algorithm>

namespace flipfold::conformance {

void require_repeats(Specimen& specimen, const Results& first, std::int64_t times) {
  for (std::int64_t i = 0; i < times; ++i) {
    const Results next = specimen.run(first.call);
    const auto output =
        std::ranges::mismatch(first.outputs, next.outputs).in1 - first.outputs.begin();
    if (output != std::ssize(first.outputs))
      throw DoesNotRepeat{{specimen.replay_of(first, output), specimen.replay_of(next, output)}};
  }
}

Difference confirmed(Specimen& specimen, const Results& a, std::int64_t of_a, const Results& b,
                     std::int64_t of_b) {
  for (const Results* const one : {&a, &b})
    require_repeats(specimen, *one, affordable_calls(one->call, 3, 16));
  return {specimen.replay_of(a, of_a), specimen.replay_of(b, of_b)};
}

std::int64_t affordable_calls(const Case& c, std::int64_t least, std::int64_t most) {
  constexpr std::int64_t cheap_elements = std::int64_t{1} << 20;
  return std::clamp(most * cheap_elements / element_count(c.shape) / 4, least, most);
}

}  // namespace flipfold::conformance
