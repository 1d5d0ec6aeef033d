#pragma once

#include <cstdint>

#include "cpu/reduce/tiling.hpp"

namespace flipfold::detail::cpu {

/// How many bytes ahead the kernels should prefetch, for an input that is not in the cache.
std::int64_t prefetch_distance(const ReducePlan& plan, const Tiling& tiling, bool converts);

}  // namespace flipfold::detail::cpu
