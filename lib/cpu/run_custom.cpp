// Tiles, steps and parts are as in tiling.hpp and run_reduce.cpp. Each step leaves a row of totals
// on a stack, and rows are joined as a binary counter carries, so that every tree is shallow.
#include "cpu/run_custom.hpp"

#include <algorithm>
#include <bit>
#include <exception>
#include <mutex>
#include <vector>

#include "cpu/host_memory.hpp"
#include "cpu/tiling.hpp"

namespace flipfold::detail::cpu {
namespace {

/// The terms of one running total, as in the spec's bound on a sum.
constexpr std::int64_t running_terms = 1024;
/// Long rows are read this many at once, as that many streams.
constexpr std::int64_t streams = 4;
/// Lanes for a dense row whose order does not matter, which the compiler can then vectorise.
constexpr std::int64_t dense_lanes = 64;
/// A row of totals stays in the first-level cache.
constexpr std::int64_t tile_bytes = 8192;

Step step_of(const Axis& axis) { return {axis.in, axis.out}; }

class Walk {
 public:
  Walk(const CustomPlan& plan, std::byte* destination, const std::byte* x, const std::byte* y)
      : plan_(plan),
        destination_(destination),
        x_(x),
        y_(y),
        tiles_(plan.kept),
        steps_(plan.reduced) {
    const Signature& types = plan.reduction->signature();
    const Axis& across = plan.kept.back();
    const Axis& down = plan.reduced.back();
    const bool long_rows =
        distance(down) <= distance(across) && down.extent * types.x.size() > cache_line;
    const bool in_lanes =
        types.commutative && down.in == types.x.size() && down.extent >= 8 * dense_lanes;
    const bool alone = long_rows && (in_lanes || across.extent < streams);
    lanes_ = !alone ? 1 : in_lanes ? dense_lanes : streams;
    const std::int64_t widest =
        std::max(streams, tile_bytes / std::max(types.x.size(), types.total.size()));
    across_ = cut(tiles_, tiles_.size() - 1, alone ? 1 : long_rows ? streams : widest);
    down_ = cut(steps_, steps_.size() - 1, lanes_ * running_terms);
    interleaved_ = in_lanes;
  }

  std::int64_t tiles() const { return volume(tiles_); }
  std::int64_t steps() const { return volume(steps_); }

  void do_tiles(TotalStack& stack, std::int64_t first, std::int64_t last) const {
    Odometer tile(tiles_, first);
    for (std::int64_t t = first; t < last; ++t, tile.advance()) {
      const std::int64_t rows = start(stack, tile);
      if (steps() > 0) push_steps(stack, tile, 0, steps());
      finish(stack, t, tile, rows + (steps() > 0 ? 1 : 0));
    }
  }

  void do_part(TotalStack& stack, std::int64_t tile, std::int64_t first, std::int64_t last) const {
    push_steps(stack, Odometer(tiles_, tile), first, last);
  }

  void merge_parts(TotalStack& stack, std::int64_t number, const std::unique_ptr<TotalStack>* parts,
                   std::int64_t count) const {
    const Odometer tile(tiles_, number);
    const std::int64_t rows = start(stack, tile);
    for (std::int64_t p = 0; p < count; ++p) stack.take(*parts[p]);
    finish(stack, number, tile, rows + count);
  }

 private:
  /// Returns how many rows it has pushed.
  std::int64_t start(TotalStack& stack, const Odometer& tile) const {
    stack.clear();
    if (plan_.reduction->init() == nullptr) return 0;
    stack.push_init(across_.count(tile));
    return 1;
  }

  /// Pushes one row.
  void push_steps(TotalStack& stack, const Odometer& tile, std::int64_t first,
                  std::int64_t last) const {
    const std::int64_t width = across_.count(tile);
    Odometer step(steps_, first);
    std::uint64_t taken = 0;
    for (std::int64_t s = first; s < last; ++s, step.advance()) {
      push_terms(stack, {x_ + tile.in() + step.in(), y_ + tile.out() + step.out(), width,
                         down_.count(step), step_of(across_.axis), step_of(down_.axis)});
      for (int carries = std::countr_zero(++taken); carries > 0; --carries) stack.join(2, width);
    }
    if (std::popcount(taken) > 1) stack.join(std::popcount(taken), width);
  }

  /// One output's terms are cut into lanes, which are folded as if they were outputs.
  void push_terms(TotalStack& stack, const Terms& terms) const {
    const std::int64_t each = terms.count / lanes_;
    if (lanes_ == 1 || each == 0) return stack.push(terms);
    const Step down = terms.down;
    stack.push({terms.x, terms.y, lanes_, each, interleaved_ ? down : down * each,
                interleaved_ ? down * lanes_ : down});
    const std::int64_t left = terms.count - each * lanes_;
    const Step rest = down * (each * lanes_);
    if (left > 0) stack.push({terms.x + rest.x, terms.y + rest.y, 1, left, down, down});
    stack.join(lanes_ + (left > 0 ? 1 : 0), 1);
  }

  void finish(TotalStack& stack, std::int64_t number, const Odometer& tile,
              std::int64_t rows) const {
    const std::int64_t width = across_.count(tile);
    if (rows > 1) stack.join(rows, width);
    const std::int64_t first = number / tiles_.back().extent * across_.axis.extent +
                               tile.index(across_.slot) * across_.size;
    const Axis& row = plan_.result.back();
    Odometer at(plan_.result, first);
    for (std::int64_t done = 0; done < width; at.next_row()) {
      const std::int64_t run =
          std::min(row.extent - at.index(plan_.result.size() - 1), width - done);
      stack.store(done, run, destination_ + at.out(), row.out);
      done += run;
    }
  }

  const CustomPlan& plan_;
  std::byte* destination_;
  const std::byte* x_;
  const std::byte* y_;
  Axes tiles_;
  Axes steps_;
  Cut across_;
  Cut down_;
  std::int64_t lanes_;
  bool interleaved_;
};

/// Runs `job(number)` for each number below `jobs`. An exception may not leave a pool's thread.
void run_jobs(const Team& team, std::int64_t jobs, const auto& job) {
  JobQueue queue(jobs);
  std::mutex mutex;
  std::exception_ptr thrown;
  team.run([&](int /*member*/) {
    try {
      for (std::int64_t number = 0; queue.take(number);) job(number);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      thrown = std::current_exception();
    }
  });
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace

void run_custom(const CustomPlan& plan, std::byte* destination, const std::byte* x,
                const std::byte* y, const Team& team) {
  const CustomReduction& reduction = *plan.reduction;
  const Walk walk(plan, destination, x, y);
  const std::int64_t tiles = walk.tiles();
  const std::int64_t parts = std::min(ceil_div(team.jobs_wanted(), tiles), walk.steps());
  if (parts <= 1) {
    const std::int64_t jobs = std::min(tiles, team.jobs_wanted());
    run_jobs(team, jobs, [&](std::int64_t job) {
      walk.do_tiles(*reduction.make_stack(), share_start(tiles, jobs, job),
                    share_start(tiles, jobs, job + 1));
    });
    return;
  }

  std::vector<std::unique_ptr<TotalStack>> stacks(static_cast<std::size_t>(tiles * parts));
  run_jobs(team, tiles * parts, [&](std::int64_t job) {
    stacks[job] = reduction.make_stack();
    walk.do_part(*stacks[job], job / parts, share_start(walk.steps(), parts, job % parts),
                 share_start(walk.steps(), parts, job % parts + 1));
  });
  const std::unique_ptr<TotalStack> stack = reduction.make_stack();
  for (std::int64_t tile = 0; tile < tiles; ++tile)
    walk.merge_parts(*stack, tile, &stacks[tile * parts], parts);
}

}  // namespace flipfold::detail::cpu
