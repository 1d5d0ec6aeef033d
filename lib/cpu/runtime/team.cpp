#include "cpu/runtime/team.hpp"

#include <algorithm>

#include "cpu/runtime/default_pool.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A second-level cache holds about this many times what makes a thread useful.
constexpr std::int64_t most_cached_shares = 8;

}  // namespace

Team::Team(const Knobs& knobs, std::int64_t useful) {
  if (useful < 2 || knobs.threads == 1) return;
  pool_ = knobs.pool != nullptr ? knobs.pool : &default_pool();
  const int allowed = knobs.threads != 0 ? knobs.threads : pool_->concurrency();
  size_ = static_cast<int>(std::clamp<std::int64_t>(allowed, 1, useful));
  fits_caches_ = useful <= most_cached_shares * size_;
}

}  // namespace flipfold::detail::cpu
