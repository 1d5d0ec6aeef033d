// Whether an output's bits depend on how many outputs there are. A kernel may change its way at any
// number and change back at the next, so only trying every number shows that none does, or which is
// the least.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/axes.hpp"
#include "probe/comparison.hpp"
#include "probe/questions.hpp"

namespace flipfold::conformance {
namespace {

class Search {
 public:
  explicit Search(Specimen& specimen) : specimen_(specimen) {}

  /// A few numbers first, so that a change is found even if the time does not last for all.
  void run() {
    const std::int64_t most = specimen_.outputs();
    std::int64_t same = 1;
    while (same < most && !differs(std::min(2 * same, most))) same = std::min(2 * same, most);
    while (least_changed_ && *least_changed_ - same > 1) {
      const std::int64_t middle = (same + *least_changed_) / 2;
      if (!differs(middle)) same = middle;
    }
    while (!is_done() && !differs(all_same_up_to_ + 1)) ++all_same_up_to_;
  }

  void report(ProbeResult& result) const {
    if (least_changed_) {
      result.batch_invariant = false;
      result.replays["batch_invariant"] = difference_;
    }
    if (is_done()) {
      result.batch_invariant = !least_changed_;
      result.first_batch = least_changed_;
    } else if (all_same_up_to_ > 1 || least_changed_ || !same_.empty()) {
      result.notes.push_back(fmt::format(
          "The bits are the same in every batch up to {}, and in {} larger ones{}.",
          all_same_up_to_, std::distance(same_.upper_bound(all_same_up_to_), same_.end()),
          least_changed_
              ? fmt::format(". The least that is known to change them is {}", *least_changed_)
              : ""));
    }
  }

 private:
  bool is_done() const {
    return all_same_up_to_ + 1 == least_changed_.value_or(specimen_.outputs() + 1);
  }

  const Results& alone(std::int64_t row) {
    const auto found = alone_.find(row);
    if (found != alone_.end()) return found->second;
    return alone_[row] = specimen_.run(specimen_.in_batch(1, row));
  }

  /// Every row is tried, and if calls are cheap each place in the batch gets several.
  bool differs(std::int64_t outputs) {
    if (same_.contains(outputs)) return false;
    const std::int64_t calls = std::max(detail::ceil_div(specimen_.rows(), outputs),
                                        affordable_calls(specimen_.in_batch(outputs), 1, 6));
    const std::int64_t shift = outputs < specimen_.rows() ? outputs : 1;
    for (std::int64_t call = 0; call < calls; ++call) {
      const Results batch = specimen_.run(specimen_.in_batch(outputs, call * shift));
      for (std::int64_t output = 0; output < outputs; ++output) {
        const Results& own = alone(batch.row_of(output));
        if (batch.outputs[output] == own.outputs[0]) continue;
        difference_ = confirmed(specimen_, own, 0, batch, output);
        least_changed_ = outputs;
        return true;
      }
    }
    same_.insert(outputs);
    return false;
  }

  Specimen& specimen_;
  std::map<std::int64_t, Results> alone_;  ///< By row.
  std::set<std::int64_t> same_;
  std::int64_t all_same_up_to_ = 1;
  std::optional<std::int64_t> least_changed_;
  Difference difference_;
};

}  // namespace

void probe_batches(Specimen& specimen, ProbeResult& result) {
  Search search(specimen);
  try {
    search.run();
  } catch (const CannotTell&) {
    search.report(result);
    throw;
  }
  search.report(result);
}

}  // namespace flipfold::conformance
