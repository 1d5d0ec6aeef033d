// Result files, joined. Shards of one run become one; anything else stays apart, under a name that
// tells it from the rest, so that no result is lost or mixed with another machine's.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "report/results.hpp"

namespace flipfold::conformance::report {

/// One target's conformance.
struct Column {
  Origin origin;
  ConformanceRun run;  ///< How it was run. It has no targets.
  TargetResult result;
  std::set<std::string> shards;
  std::string place = {};  ///< Its machine or its file, where that is needed to tell it apart.

  bool lacks_shards() const;
  std::vector<std::string> doubts() const;
};

/// The cases timed on one device, each once.
struct Arena {
  Origin origin;
  DeviceInfo device;
  std::vector<CaseTimings> cases_timed = {};
  std::vector<std::size_t> files = {};  ///< Which file each case is from.
  std::map<std::string, Library> libraries = {};
  bool complete = true;
  std::string place = {};
  /// The place in `cases_timed` of each case line, and of its canonical spelling.
  std::map<std::string, std::size_t> places = {};

  void add(CaseTimings timings, std::size_t file);

  /// Null if there is none. Two lines that mean the same case match.
  const CaseTimings* find(const std::string& case_line) const;
};

/// What `probe` found of one target.
struct Probed {
  Origin origin;
  ProbedTarget target;
  std::string place;
};

/// A target, with whichever of the two it has.
struct Subject {
  std::string target;
  const Column* column = nullptr;
  const Arena* arena = nullptr;

  const Origin& origin() const { return column != nullptr ? column->origin : arena->origin; }
  const DeviceInfo& device() const {
    return column != nullptr ? column->result.device : arena->device;
  }
  const Library& library() const;
  const std::string& place() const { return column != nullptr ? column->place : arena->place; }
};

struct Collection {
  explicit Collection(const std::vector<ResultFile>& files);

  /// By machine and then by device, with flipfold first on each. They point into this.
  std::vector<Subject> subjects() const;
  /// The target that has this name or, failing that, this library. Throws InvalidArgument, which
  /// lists those that there are.
  std::string resolve(const char* option, const std::string& name) const;

  std::vector<Column> columns;
  std::vector<Arena> arenas;
  std::vector<Probed> probed;
  Absences absent;
};

/// The same for every spelling of a case. A line that this flipfold cannot read stays as it is.
std::string canonical(const std::string& case_line);

}  // namespace flipfold::conformance::report
