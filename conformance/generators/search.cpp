#include "generators/search.hpp"

#include <rapidcheck.h>

#include <chrono>

#include "generators/draw.hpp"
#include "generators/family.hpp"

namespace flipfold::conformance {
namespace {

/// Each try may compile a kernel. A case that is only partly shrunk still replays.
constexpr std::chrono::seconds shrinking_time(30);

/// Holds a family where RapidCheck, which would look for a way to print it, cannot see inside.
struct Drawn {
  std::vector<Case> cases;
};

}  // namespace

std::int64_t draw_between(std::int64_t low, std::int64_t high) {
  return *rc::gen::inRange<std::int64_t>(low, high + 1);
}

Findings search(const Search& settings, const std::function<Judgement(const Case&)>& test) {
  const rc::Gen<Drawn> families = rc::gen::exec([&] {
    return Drawn{draw_family(settings.focus, settings.cases_per_family, settings.max_block_size)};
  });

  Findings findings;
  rc::Random random(settings.seed);
  for (int i = 0; i < settings.families; ++i) {
    const rc::Shrinkable<Drawn> family = families(random.split(), rc::kNominalSize);
    for (const Case& c : family.value().cases) {
      const Judgement judgement = test(c);
      findings.passed += judgement.verdict == Verdict::pass ? 1 : 0;
      findings.unsupported += judgement.verdict == Verdict::unsupported ? 1 : 0;
      if (judgement.verdict == Verdict::differs && !findings.worst) findings.worst = {c, judgement};
      if (judgement.verdict != Verdict::fail) continue;

      Finding smallest{c, judgement};
      const auto deadline = std::chrono::steady_clock::now() + shrinking_time;
      rc::shrinkable::findLocalMin(family, [&](const Drawn& drawn) {
        for (const Case& candidate : drawn.cases) {
          if (std::chrono::steady_clock::now() > deadline) return false;
          const Judgement again = test(candidate);
          if (again.verdict != Verdict::fail) continue;
          smallest = {candidate, again};
          return true;
        }
        return false;
      });
      findings.worst = smallest;
      return findings;
    }
  }
  return findings;
}

}  // namespace flipfold::conformance
