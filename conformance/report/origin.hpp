// Where a result file came from.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace flipfold::conformance {

/// It has no host name: a report is made to be published, and shards run on many hosts of one kind.
struct Machine {
  std::string label;  ///< From `--machine`, if that was given.
  std::string cpu;
  std::int64_t cores = 0;
  std::int64_t memory_gib = 0;
  std::string system;

  bool operator==(const Machine&) const = default;
};

/// What a file does not say is empty.
struct Origin {
  std::string version;
  std::string commit;
  std::string compiler;
  Machine machine;
};

Origin origin_here(const std::optional<std::string>& label);

}  // namespace flipfold::conformance
