// Whether a run that found no fault tried enough to say that the target conforms.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runner/result.hpp"

namespace flipfold::conformance {

/// How much of a claim a run makes.
enum class Scope : std::uint8_t {
  whole,  ///< Every clause and cell that it selected must have evidence.
  sample  ///< It is a smoke test or a shard, and is known to be thin.
};

/// Each reason why the run cannot tell, as a sentence. There are none if it can.
std::vector<std::string> doubts_about(const TargetResult& result, Scope scope);

}  // namespace flipfold::conformance
