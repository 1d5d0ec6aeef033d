#include "generators/search.hpp"

#include <rapidcheck.h>

#include <algorithm>
#include <mutex>

#include "generators/draw.hpp"
#include "generators/family.hpp"
#include "generators/fit.hpp"

namespace flipfold::conformance {
namespace {

/// Holds a family where RapidCheck, which would look for a way to print it, cannot see inside.
struct Drawn {
  std::vector<Case> cases;
};

}  // namespace

std::int64_t draw_between(std::int64_t low, std::int64_t high) {
  return *rc::gen::inRange<std::int64_t>(low, high + 1);
}

std::vector<Case> draw_cases(const Search& settings, std::span<const Support> supports) {
  const std::optional<Focus> focus = narrowed(settings.focus, supports);
  if (!focus) return {};
  std::int64_t max_block_size = 1;
  std::int64_t max_group_size = 1;
  for (const Support& support : supports) {
    max_group_size = std::max(max_group_size, support.nearest("group_size", 1024).value_or(1024));
    max_block_size = std::max(max_block_size, support.nearest("block_size", INT32_MAX).value_or(1));
  }
  const rc::Gen<Drawn> families = rc::gen::exec([&] {
    return Drawn{draw_family(*focus, settings.cases_per_family, static_cast<int>(max_block_size),
                             max_group_size)};
  });

  static std::mutex drawing;  // RapidCheck keeps the state of a draw in a global.
  const std::scoped_lock lock(drawing);
  std::vector<Case> cases;
  rc::Random random(settings.seed);
  for (int kept = 0, tries = 0; kept < settings.families && tries < 20 + 4 * settings.families;
       ++tries) {
    const std::size_t before = cases.size();
    for (const Case& drawn : families(random.split(), rc::kNominalSize).value().cases) {
      const std::optional<Case> c = fitted(drawn, supports);
      if (c && keeps_focus(drawn, *c, *focus)) cases.push_back(*c);
    }
    kept += cases.size() > before ? 1 : 0;
  }
  return cases;
}

}  // namespace flipfold::conformance
