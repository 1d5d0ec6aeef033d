// How the report words each kind of value, so that every section says it alike.
#pragma once

#include <string>

#include "report/collection.hpp"
#include "report/writer.hpp"

namespace flipfold::conformance::report {

struct Options {
  std::string subject = {};  ///< A target, or nothing.
  std::string versus = {};
  bool column_major = false;
};

/// As in "1 case" and "3 cases".
std::string counted(std::int64_t count, std::string_view noun);

/// As in "flipfold cpu", or "numpy, new.json" where it has a place.
std::string title_of(const std::string& target, const Library& library, const std::string& place);
std::string title_of(const Column& column);
std::string title_of(const Arena& arena, const std::string& target);
std::string title_of(const Arena& arena);

/// A timed case. Column-major, it is the same memory: its shape and strides are mirrored, and its
/// dims and range count from 1 with both ends included.
std::string case_text(const std::string& line, const Options& options);

Span verdict_span(Verdict verdict);
/// `row` is null if the clause was not run.
Span clause_span(const Column& column, const ClauseResult* row);
const ClauseResult* row_of(const TargetResult& result, const Clause& clause);

/// `ratio` is of times, so below 1 is faster.
Span ratio_span(double ratio, bool is_tie);
Span ratio_span(const Timing& own, const Timing& other);
/// The median, with its spread; or why there is none. `entry` is null if it was not run.
Cell time_cell(const Entry* entry);
std::string percent(double share);
/// In GB/s, or 0 if the result file does not give the case's bytes.
double bandwidth(const CaseTimings& timings, const Entry& entry);
std::string bandwidth_text(const CaseTimings& timings, const Entry& entry);

/// As std::stable_partition, whose version in libstdc++ 12 makes Clang warn.
template <class T>
void put_first(std::vector<T>& list, const auto& is_chosen) {
  std::vector<T> ordered;
  for (const bool chosen : {true, false}) {
    for (const T& one : list) {
      if (is_chosen(one) == chosen) ordered.push_back(one);
    }
  }
  list = std::move(ordered);
}

}  // namespace flipfold::conformance::report
