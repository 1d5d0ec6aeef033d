#pragma once

#include <array>
#include <cstdint>
#include <string_view>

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

}  // namespace flipfold::conformance
