#pragma once

#include <cstdint>

namespace flipfold::conformance {

/// How many cases a run takes.
enum class Level : std::uint8_t { quick, standard, thorough };

}  // namespace flipfold::conformance
