#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace flipfold::conformance {

/// A case or a clause is `inconclusive` if it was tried, and that showed too little. Each verdict
/// from `differs` on is a finding, and worse than the last.
enum class Verdict : std::uint8_t {
  pass,
  inconclusive,
  unsupported,
  differs,
  fail,
  timeout,
  crash
};

inline constexpr std::array<std::string_view, 7> verdict_names{
    "pass", "inconclusive", "unsupported", "differs", "fail", "timeout", "crash"};

constexpr std::string_view name(Verdict verdict) {
  return verdict_names[static_cast<std::size_t>(verdict)];
}

/// Whether it breaks a MUST.
constexpr bool is_failure(Verdict verdict) { return verdict >= Verdict::fail; }

}  // namespace flipfold::conformance
