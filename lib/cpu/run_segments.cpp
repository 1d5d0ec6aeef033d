#include "cpu/run_segments.hpp"

#include <mutex>
#include <vector>

#include "cpu/runtime/partition.hpp"
#include "cpu/segments/segment_worker.hpp"

namespace flipfold::detail::cpu {
namespace {

/// What a segment costs apart from its terms, in terms.
constexpr std::int64_t segment_cost = 4;
/// Threads share a segment that has at least this many elements, and more than a job's worth.
constexpr std::int64_t least_huge_elements = std::int64_t{1} << 16;

/// Cuts the segments of every block, in order, into jobs of about the same cost.
class SegmentJobs {
 public:
  SegmentJobs(const Offsets& offsets, std::int64_t segments, std::int64_t blocks, const Team& team)
      : offsets_(offsets), segments_(segments), blocks_(blocks) {
    const std::int64_t wanted = team.size() == 1 ? 1 : 4 * team.jobs_wanted();
    per_block_ = std::min(segments, ceil_div(wanted, blocks));
    jobs_ = std::min(wanted, per_block_ * blocks);
  }

  std::int64_t size() const { return jobs_; }
  /// In terms of one block, or more if a job has several.
  std::int64_t cost_of_job() const { return cost_before(segments_) * blocks_ / jobs_; }

  /// Calls `visit(block, first, last)` for each run of segments that the job has.
  void for_each_run(std::int64_t job, const auto& visit) const {
    const std::int64_t runs = per_block_ * blocks_;
    for (std::int64_t run = share_start(runs, jobs_, job); run < share_start(runs, jobs_, job + 1);
         ++run)
      visit(run / per_block_, first_of(run % per_block_), first_of(run % per_block_ + 1));
  }

 private:
  std::int64_t cost_before(std::int64_t segment) const {
    return offsets_[segment] - offsets_[0] + segment_cost * segment;
  }
  std::int64_t first_of(std::int64_t run) const {
    if (run == 0 || run == per_block_) return run == 0 ? 0 : segments_;
    const std::int64_t cost = share_start(cost_before(segments_), per_block_, run);
    std::int64_t low = 0;
    for (std::int64_t high = segments_; low < high;) {
      const std::int64_t middle = (low + high) / 2;
      cost_before(middle) < cost ? low = middle + 1 : high = middle;
    }
    return low;
  }

  Offsets offsets_;
  std::int64_t segments_;
  std::int64_t blocks_;
  std::int64_t per_block_;
  std::int64_t jobs_;
};

struct HugeSegment {
  ReduceAxis block;
  std::int64_t number;
};

/// A worker's side of the Partition of a huge segment. A tile is some lanes, and a step is a term.
template <class Accumulator>
struct HugeWorker {
  HugeWorker(const SegmentRun& shared, Arena arena, const HugeSegment& huge, std::byte* slots,
             std::int64_t bytes_each)
      : worker(shared, arena),
        segment(huge),
        width(shared.layout.width),
        saved(slots),
        slot_bytes(bytes_each) {}

  bool start(std::int64_t tile) {
    return worker.start(segment.block, segment.number, tile * width);
  }

  void do_tiles(std::int64_t first, std::int64_t last) {
    for (std::int64_t tile = first; tile < last; ++tile) {
      if (!start(tile)) continue;
      worker.add_part(0, worker.length_of(segment.number));
      worker.finish();
    }
  }
  void do_part(std::int64_t tile, std::int64_t first, std::int64_t last, std::int64_t slot) {
    if (!start(tile)) return;
    worker.add_part(first, last);
    worker.accumulator().save(saved + slot * slot_bytes);
  }
  void merge_parts(std::int64_t tile, std::int64_t first_slot, std::int64_t parts) {
    if (!start(tile)) return;
    for (std::int64_t p = 0; p < parts; ++p)
      worker.accumulator().merge(saved + (first_slot + p) * slot_bytes);
    worker.finish();
  }

  SegmentWorker<Accumulator> worker;
  const HugeSegment& segment;
  std::int64_t width;
  std::byte* saved;
  std::int64_t slot_bytes;
};

template <class Accumulator>
void run_with(const Run& run, const Team& team) {
  const ReducePlan& plan = run.plan;
  const SegmentLayout layout(plan, run.reading);
  const Offsets offsets{run.arrays.offsets, plan.segments.stride};
  const SegmentJobs jobs(offsets, plan.segments.count, volume(layout.blocks), team);
  const SegmentRun shared{
      run, layout, offsets,
      team.size() == 1
          ? INT64_MAX
          : std::max(jobs.cost_of_job(), ceil_div(least_huge_elements, layout.lanes.extent))};
  const std::int64_t worker_bytes = SegmentWorker<Accumulator>::scratch_bytes(shared);
  const std::int64_t slot_bytes = Accumulator::state_bytes(plan.recipe, layout.width);
  const Scratch scratch(team.size() * worker_bytes + 2 * team.jobs_wanted() * slot_bytes);
  const auto arena_of = [&](int member) { return Arena(scratch.data() + member * worker_bytes); };

  std::mutex mutex;
  std::vector<HugeSegment> deferred;
  JobQueue queue(jobs.size());
  team.run([&](int member) {
    SegmentWorker<Accumulator> worker(shared, arena_of(member));
    team.take_jobs(queue, member, [&](std::int64_t job) {
      jobs.for_each_run(job, [&](std::int64_t number, std::int64_t first, std::int64_t last) {
        const Odometer block(layout.blocks, number);
        worker.do_segments(block.offsets(), first, last, [&](std::int64_t segment) {
          const std::scoped_lock lock(mutex);
          deferred.push_back({block.offsets(), segment});
        });
      });
    });
  });

  for (const HugeSegment& huge : deferred) {
    const Partition partition(ceil_div(layout.lanes.extent, layout.width),
                              offsets[huge.number + 1] - offsets[huge.number], team);
    partition.run(team, [&](int member) {
      return HugeWorker<Accumulator>(shared, arena_of(member), huge,
                                     scratch.data() + team.size() * worker_bytes, slot_bytes);
    });
  }
}

}  // namespace

void run_segments(const Run& run, AccumulatorKind kind, const Team& team) {
  with_accumulator(kind, run.reading, [&]<class Accumulator>(std::type_identity<Accumulator>) {
    run_with<Accumulator>(run, team);
  });
}

std::string explain_segments(const ReducePlan& plan, const Reading& reading) {
  const SegmentLayout layout(plan, reading);
  return concat("loop: segments; blocks=", volume(layout.blocks), " lanes=", layout.lanes.extent,
                " batch=", layout.batch);
}

}  // namespace flipfold::detail::cpu
