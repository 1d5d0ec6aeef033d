#pragma once

#include <algorithm>
#include <cstdint>

#include "core/axes.hpp"
#include "cpu/runtime/team.hpp"

namespace flipfold::detail::cpu {

/// How the threads of a team share a reduction. Each takes whole tiles if there are enough to go
/// round. Otherwise each tile's steps are split into parts, which the caller then merges in order.
struct Partition {
  Partition(std::int64_t tile_count, std::int64_t step_count, const Team& team)
      : tiles(tile_count), steps(step_count) {
    if (team.size() == 1) return;
    parts = std::max<std::int64_t>(1, std::min(ceil_div(team.jobs_wanted(), tiles), steps));
    jobs = parts > 1 ? tiles * parts : std::min(tiles, 4 * team.jobs_wanted());
  }

  /// How many results of `do_part` must be kept until they are merged.
  std::int64_t saved_parts() const { return parts > 1 ? jobs : 0; }

  /// `make_worker(member)` gives each thread a worker, which has:
  ///
  ///   do_tiles(first, last)
  ///   do_part(tile, first_step, last_step, slot)   saves its result in that slot
  ///   merge_parts(tile, first_slot, parts)
  void run(const Team& team, const auto& make_worker) const {
    if (team.size() == 1) return make_worker(0).do_tiles(0, tiles);
    JobQueue queue(jobs);
    team.run([&](int member) {
      auto worker = make_worker(member);
      team.take_jobs(queue, member, [&](std::int64_t job) {
        if (parts == 1)
          return worker.do_tiles(share_start(tiles, jobs, job), share_start(tiles, jobs, job + 1));
        worker.do_part(job / parts, share_start(steps, parts, job % parts),
                       share_start(steps, parts, job % parts + 1), job);
      });
    });
    if (parts == 1) return;
    auto worker = make_worker(0);
    for (std::int64_t tile = 0; tile < tiles; ++tile) worker.merge_parts(tile, tile * parts, parts);
  }

  std::int64_t tiles;
  std::int64_t steps;
  std::int64_t parts = 1;
  std::int64_t jobs = 1;
};

inline std::string to_string(const Partition& partition) {
  return concat("tiles=", partition.tiles, " steps=", partition.steps, " parts=", partition.parts);
}

}  // namespace flipfold::detail::cpu
