// What `parity` found, as plain data: it is the same whether it was just measured or read back.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/verdict.hpp"

namespace flipfold::conformance {

enum class Role : std::uint8_t { flipfold, peer, ceiling };

inline constexpr std::array<std::string_view, 3> role_names{"flipfold", "peer", "ceiling"};

/// In seconds per call.
struct Timing {
  double median = 0;
  double least = 0;
  double spread = 0;  ///< The distance between the quartiles, as a share of the median.
  int samples = 0;

  /// Takes at least one sample.
  static Timing of(std::vector<double> samples);
};

/// Whether the middle halves of their samples would overlap, or the medians are within 3%.
bool is_tie(const Timing& a, const Timing& b);

/// One target on one case. It has a timing only if its result was right.
struct Entry {
  std::string target;
  Role role = Role::peer;
  Verdict verdict = Verdict::pass;
  std::string detail = {};  ///< What was wrong, or why it is unsupported.
  Timing timing = {};
  double first_call = 0;  ///< In seconds, with any compiling. 0 if it is not known.
  /// In a sweep, whichever of them the target has.
  std::optional<std::int64_t> items_per_thread = {};
  std::optional<std::int64_t> block_size = {};

  bool is_timed() const { return timing.median > 0; }
  bool is_wrong() const { return is_failure(verdict); }
};

/// One case on one device. Its entries took turns, so only their times can be compared.
struct CaseTimings {
  std::string case_line;  ///< As it was given.
  std::string device;
  std::int64_t bytes = 0;  ///< The traffic that the case cannot avoid.
  std::vector<Entry> entries = {};
  std::vector<Entry> sweep = {};

  /// Several times a last-level cache.
  bool is_large() const { return bytes >= std::int64_t{128} << 20; }

  // Each of these is null if there is none.
  const Entry* find(std::string_view target) const;
  /// Only if it was timed.
  const Entry* ceiling() const;
  /// The fastest other entry with a right result. flipfold is no rival to itself.
  const Entry* best_rival(const Entry& entry) const;
  const Entry* best_point(std::string_view target) const;

  /// Whether the entry was faster than the ceiling by more than the noise.
  bool beats_ceiling(const Entry& entry) const;
};

/// How one target did over a list of cases. The ratios are of the large cases, if it was timed
/// on any, and otherwise of them all.
struct TargetSummary {
  struct Mean {
    double ratio = 0;  ///< Geometric, of the target's time over the other's.
    int cases = 0;
    int faster = 0;
    int ties = 0;
    double worst_ratio = 0;
    const CaseTimings* worst = nullptr;

    int slower() const { return cases - faster - ties; }
    void add(const CaseTimings& timings, const Timing& own, const Timing& other);
  };

  Mean to_rival;
  Mean to_ceiling;
  bool of_large_cases = false;
  int timed = 0;
  int wrong = 0;
  int unsupported = 0;
};

TargetSummary summarize_target(std::string_view target,
                               const std::vector<CaseTimings>& cases_timed);

/// Each target that has an entry, except for the ceiling, in the order in which they first do.
std::vector<std::string> targets_of(const std::vector<CaseTimings>& cases_timed);

/// With three significant digits, as in "12.9 ms".
std::string format_duration(double seconds);

}  // namespace flipfold::conformance
