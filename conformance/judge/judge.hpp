// Runs a case on a target, and says whether what happened is allowed.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "targets/target.hpp"

namespace flipfold::conformance {

/// From best to worst.
enum class Verdict : std::uint8_t { pass, unsupported, differs, fail };

constexpr std::string_view name(Verdict verdict) {
  return std::array{"pass", "unsupported", "differs", "fail"}[static_cast<std::size_t>(verdict)];
}

struct Judgement {
  Verdict verdict = Verdict::pass;
  std::string detail = {};
  /// Set if the fault is one that any case can show, and that has a clause of its own.
  std::string clause = {};
};

/// By the spec's definitions.
Judgement judge(Target& target, const Case& c);

/// By the Highway reference, on one thread. Where the spec leaves room, as it does in float sums,
/// bits that differ from the reference's are judged by the spec's bound.
Judgement judge_by_reference(Target& target, const Case& c, const Memory& before);

}  // namespace flipfold::conformance
