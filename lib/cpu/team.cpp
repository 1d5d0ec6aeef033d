#include "cpu/team.hpp"

#include <omp.h>

#include <algorithm>

namespace flipfold::detail::cpu {
namespace {

/// A second-level cache holds about this many times what makes a thread useful.
constexpr std::int64_t most_cached_shares = 8;

class OpenMpPool final : public ThreadPool {
 public:
  int concurrency() const override { return omp_get_max_threads(); }

  void parallel_for(int count, const std::function<void(int)>& task) override {
#pragma omp parallel for num_threads(count) schedule(static, 1)
    for (int i = 0; i < count; ++i) task(i);
  }
};

}  // namespace

ThreadPool& default_pool() {
  static auto* const pool = new OpenMpPool;  // Never destroyed, like the back end that uses it.
  return *pool;
}

Team::Team(const Knobs& knobs, std::int64_t useful) {
  if (useful < 2 || knobs.threads == 1) return;
  pool_ = knobs.pool != nullptr ? knobs.pool : &default_pool();
  const int allowed = knobs.threads != 0 ? knobs.threads : pool_->concurrency();
  size_ = static_cast<int>(std::clamp<std::int64_t>(allowed, 1, useful));
  fits_caches_ = useful <= most_cached_shares * size_;
}

}  // namespace flipfold::detail::cpu
