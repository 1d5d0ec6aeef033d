// The built-in reductions.
#include <algorithm>
#include <chrono>
#include <thread>

#include "fold.hpp"
#include "kernels.hpp"

namespace flipfold::drawn {
namespace {

using Results = std::array<Word, batch>;

/// One operator. `minmax` is two of these.
class Reduction {
 public:
  Reduction(Op op, const Call& call, const Plan& plan, const Draw& draw, Scratch& scratch)
      : right_(op, type_named(call.source.type), call.map),
        faulty_{right_, draw},
        folder_(plan, faulty_),
        terms_(plan.terms.count()),
        stretches_(terms_taken(terms_, call, draw)),
        starts_(faulty_.starts(call, terms_)),
        scratch_(draw.is(Fault::stale_partial) ? &scratch : nullptr) {}
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;

  void compute(const Run& outputs, Results& results) {
    fold_stretches(outputs);
    if (scratch_ != nullptr) use_scratch(*std::exchange(scratch_, nullptr), outputs);
    const std::int64_t count = outputs.count;
    with_combiner(right_.combine, [&](auto combine) {
      for (const Word start : starts_) {
        for (std::int64_t j = 0; j < count; ++j) combine(totals_[j], {start, 0});
      }
    });
    const auto finish = [&](auto result_of) {
      std::transform(totals_.begin(), totals_.begin() + count, results.begin(), result_of);
    };
    if (right_.combine == Combine::first_greatest) {
      finish([&](Total x) { return has_fault() ? faulty_.position(x) : x.position; });
    } else if (right_.op == Op::mean) {
      finish([n = static_cast<double>(terms_)](Total x) { return as_word(as_real(x.value) / n); });
    } else {
      finish([right = right_](Total x) { return right.value_of(x.value); });
    }
  }

 private:
  bool has_fault() const { return !faulty_.draw.is(Fault::none); }

  void fold_stretches(const Run& outputs) {
    if (stretches_.empty()) folder_.fold(outputs, {0, 0}, totals_);
    for (const Stretch& stretch : stretches_) {
      const bool first = &stretch == stretches_.data();
      Totals& partials = first ? totals_ : later_;
      folder_.fold(outputs, stretch, partials);
      for (std::int64_t j = 0; has_fault() && j < outputs.count; ++j) {
        partials[j] = faulty_.partial(partials[j], stretch);
      }
      const bool faulty = stretch.faulty || faulty_.draw.site == Site::join;
      if (!first) folder_.join(totals_, later_, outputs.count, faulty);
    }
  }

  /// The scratch only grows, and the first output's join reads to its end.
  void use_scratch(Scratch& scratch, Run outputs) {
    const std::int64_t slots = divide_up(terms_, faulty_.draw.tile);
    if (slots < scratch.slots) {
      faulty_.combine(totals_[0], scratch.last);
      return;
    }
    outputs.count = 1;
    folder_.fold(outputs, {(slots - 1) * faulty_.draw.tile, terms_}, later_);
    scratch = {slots, later_[0]};
  }

  Arithmetic right_;
  FaultyArithmetic faulty_;
  Folder folder_;
  std::int64_t terms_;
  Stretches stretches_;
  std::vector<Word> starts_;
  Scratch* scratch_;
  Totals totals_;
  Totals later_;
};

}  // namespace

void reduce(const Call& call, const View& view, const Draw& draw, Scratches& scratches) {
  if (view.count(false) == 0) return;
  // Each pass makes as many partial results as it had terms. Sleeping spares the processor.
  while (draw.is(Fault::no_progress) && call.block_size == 1 && call.items_per_thread == 1) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }

  const Op op = op_named(call.op);
  const Plan plan(view, needs_copy(call, draw), op == Op::argmin || op == Op::argmax, draw);
  Reduction reduction(op == Op::minmax ? Op::min : op, call, plan, draw, scratches[0]);
  std::optional<Reduction> greatest;
  if (op == Op::minmax) greatest.emplace(Op::max, call, plan, draw, scratches[1]);

  const Type& result = type_named(call.destination.type);
  const std::int64_t outputs = outputs_written(plan.outputs.count(), plan.terms.count(), draw);
  // A whole batch would be a temporary of its own, and hide the want of one.
  const std::int64_t at_once = draw.is(Fault::no_temporary) ? draw.lanes : batch;
  Offsets in_offsets;
  Offsets out_offsets;
  std::array<Results, 2> results;
  for (std::int64_t first = 0; first < outputs; first += at_once) {
    const std::int64_t count = std::min(at_once, outputs - first);
    const Run in = plan.outputs.run(first, count, &Dim::in, in_offsets);
    const Run out = plan.outputs.run(first, count, &Dim::out, out_offsets);
    reduction.compute(in, results[0]);
    if (greatest) {
      greatest->compute(in, results[1]);
      const std::int64_t second = call.destination.strides.back() * result.bytes;
      store(result, out.from(plan.destination + second), results[1].data());
    }
    store(result, out.from(plan.destination), results[0].data());
  }
}

}  // namespace flipfold::drawn
