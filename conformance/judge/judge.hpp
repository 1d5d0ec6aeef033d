// Runs a case on a target, and says whether what happened is allowed.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "judge/expectation.hpp"
#include "targets/target.hpp"

namespace flipfold::conformance {

/// From best to worst.
enum class Verdict : std::uint8_t { pass, unsupported, differs, fail, timeout, crash };

inline constexpr std::array<std::string_view, 6> verdict_names{"pass", "unsupported", "differs",
                                                               "fail", "timeout",     "crash"};

constexpr std::string_view name(Verdict verdict) {
  return verdict_names[static_cast<std::size_t>(verdict)];
}

/// Whether it breaks a MUST.
constexpr bool is_failure(Verdict verdict) { return verdict >= Verdict::fail; }

struct Judgement {
  Verdict verdict = Verdict::pass;
  std::string detail = {};
  /// Set if the fault is one that any case can show, and that has a clause of its own.
  std::string clause = {};
  std::string log = {};  ///< What the target printed.
  bool inexact = false;  ///< The wrong output was one that has a tolerance.
};

/// The oracle takes about a second for this many elements.
inline constexpr std::int64_t oracle_elements = std::int64_t{1} << 22;

/// By the spec's definitions, and the differences that the target declares. A case of more than
/// `most` elements is judged by the reference. `after` gets the memory as the target left it.
Judgement judge(Target& target, const Case& c, std::int64_t most = oracle_elements,
                Memory* after = nullptr);

/// By the Highway reference, on one thread. Where the spec leaves room, as it does in float sums,
/// bits that differ from the reference's are judged by the spec's bound.
Judgement judge_by_reference(Target& target, const Case& c, const Memory& before,
                             Memory* after = nullptr);

/// What a valid call of any size may give, with the reference's result in its memory. Only a float
/// reduction has `outputs`.
Expectation expect_with_reference(const Case& c, const Memory& before);

}  // namespace flipfold::conformance
