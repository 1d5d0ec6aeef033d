#pragma once

#include <cstdint>

#include "cpu/reduce/tiling.hpp"

namespace flipfold::detail::cpu {

/// How many bytes ahead the kernels should prefetch, for an input that is not in the cache.
std::int64_t prefetch_distance(const ReducePlan& plan, const Tiling& tiling, bool converts);
/// For a walk that takes each output's terms in turn. The plan has outputs.
std::int64_t prefetch_distance_along_rows(const ReducePlan& plan, const Reading& reading);

}  // namespace flipfold::detail::cpu
