#include "runner/schedule.hpp"

#include <algorithm>
#include <cmath>

#include "generators/clause_cases.hpp"
#include "generators/fit.hpp"
#include "judge/diagnosis.hpp"
#include "runner/tally.hpp"

namespace flipfold::conformance {
namespace {

/// Each operator has up to this much of one core, shared among its kernels. So one kernel gets all
/// of it, and declaring another operator takes nothing from those that there are.
constexpr double seconds_per_operator = 30;
/// An operator with few kernels has this much and a second for each, which already buys them many
/// of the largest cases.
constexpr double least_seconds_per_operator = 18;
/// Its calls with masks, weights, segments or indices have no more than this besides.
constexpr double seconds_for_selections = 24;
/// With many kernels, each of which then has only a few large cases anyway, they have this.
constexpr double least_seconds_for_selections = 14;
/// A kernel with more than this is split, so that workers can share it.
constexpr double seconds_per_part = 4;
/// For a target that compiles, shared in the same way.
constexpr double kinds_of_call_per_operator = 48;
/// With no more than these, a clause may have its cases from one kernel alone.
constexpr std::size_t most_kernels_of_a_narrow_target = 8;
constexpr double quick_effort = 1.0 / 64;
constexpr double thorough_effort = 6;

/// A kernel's share of its operator's budget goes with what its cases cost, so that each gets about
/// as many.
double weight_of(const Kernel& kernel) {
  const auto bytes = static_cast<double>(kernel.element.size);
  // Users' operators stand for every type and operator that is not built in.
  const bool is_users = kernel.op && kernel.element.dtype == DType::opaque;
  return (4 + bytes) * (kernel.path == Path::whole ? 0.8 : 1) * (kernel.exact ? 0.3 : 1) *
         (is_users ? 4 : 1);
}

Budget budget_of(const Declaration& declared, double effort, const std::vector<Kernel>& kernels,
                 std::size_t index) {
  double all = 0;
  for (const Kernel& kernel : kernels) all += weight_of(kernel);
  const double share = effort / static_cast<double>(kernels.size());
  const auto count = static_cast<double>(kernels.size());
  const double seconds =
      kernels[index].selects
          ? std::max(least_seconds_for_selections, seconds_for_selections - count / 2)
          : std::min(seconds_per_operator, least_seconds_per_operator + count);
  Budget budget{.seconds = seconds * effort * weight_of(kernels[index]) / all,
                .seconds_per_call = declared.compiles ? 3e-3 : 3e-4,
                .largest = effort <= quick_effort ? 1 << 14
                           : effort <= 1          ? 1 << 25
                                                  : 1 << 27,
                .least_cases = effort <= quick_effort ? 8 : 32};
  if (declared.device.emulated) {
    budget.seconds_per_call = 2e-2;
    budget.largest = 1 << 10;
  }
  if (declared.compiles) {
    budget.kinds_of_call = std::max<std::int64_t>(
        1, std::llround(kinds_of_call_per_operator * share / (kernels[index].selects ? 3 : 1)));
    // Even in a whole library, each operator has its knobs at their limits on each path.
    budget.knob_pairs = std::max<std::int64_t>(
        budget.kinds_of_call / 2, index < path_names.size() ? (effort <= quick_effort ? 1 : 2) : 0);
  }
  return budget;
}

/// Where each costs several compiles, a whole library has each type on one path, in turn.
std::vector<Kernel> sample_of(std::vector<Kernel> kernels) {
  if (kernels.size() <= 2 * path_names.size()) return kernels;
  std::erase_if(kernels, [](const Kernel& kernel) {
    const auto turn =
        static_cast<std::size_t>(kernel.element.dtype) + static_cast<std::size_t>(*kernel.op);
    return static_cast<std::size_t>(kernel.path) != turn % path_names.size();
  });
  return kernels;
}

}  // namespace

bool needs_f64(const Case& c) {
  const auto is_wide = [](Element element) {
    return element == DType::f64 || element == DType::c128;
  };
  return is_wide(c.element) || is_wide(destination_element(c)) ||
         (c.op && detail::facts(*c.op).result == detail::ResultRule::floating &&
          !is_float(c.element.dtype));
}

Schedule::Schedule(const Declaration& declared, const Selection& selection)
    : declared_(declared), selection_(selection) {
  if (selection.users_cases.empty()) {
    for (const std::optional<Op>& op : all_ops())
      kernels_.push_back(declared_kernels(op, declared.supports));
    // At the quick level, a target that compiles has only the clauses' cases of these.
    const bool is_frugal = declared.compiles && selection.level == Level::quick;
    for (std::size_t op = 0; op < all_ops().size() && !is_frugal; ++op) {
      std::vector<Kernel> kernels = selecting(kernels_[op]);
      const bool samples = declared.compiles && selection.level != Level::thorough;
      kernels_.push_back(samples ? sample_of(std::move(kernels)) : std::move(kernels));
    }
  }
  add_round();
  required_parts_ = waiting_.size();
  for (const Part& part : waiting_) required_seconds_ += part.seconds;
}

std::optional<Part> Schedule::next() {
  if (waiting_.empty() && selection_.hunts) add_round();
  if (waiting_.empty()) return std::nullopt;
  Part part = std::move(waiting_.front());
  waiting_.pop_front();
  seconds_given_ += part.seconds;
  return part;
}

double Schedule::progress() const {
  return std::min(1.0, seconds_given_ / std::max(required_seconds_, 1e-9));
}

std::vector<CellName> Schedule::cells() const {
  std::vector<CellName> cells;
  if (selection_.clauses.size() < clauses().size()) return cells;
  for (const std::vector<Kernel>& kernels : kernels_) {
    for (const Kernel& kernel : kernels) {
      if (kernel.selects) continue;
      for (const Signature& signature : kernel.signatures) {
        Case c = signature.calls.front();
        if (!selection_.takes(c) || (!declared_.device.has_f64 && needs_f64(c))) continue;
        for (const Form form : signature.forms) {
          c.form = form;
          cells.push_back(cell_of(c));
        }
      }
    }
  }
  return cells;
}

/// A hunt's first rounds are short, so that even a short hunt goes over every kernel.
void Schedule::add_round() {
  const int round = rounds_++;
  const Rng rng = round == 0 ? Rng(selection_.seed) : Rng(selection_.seed).fork(round);
  const double full = selection_.level == Level::quick      ? quick_effort
                      : selection_.level == Level::thorough ? thorough_effort
                                                            : 1;
  const double effort =
      selection_.hunts ? std::min(full, std::ldexp(2 * quick_effort, std::min(round, 20))) : full;

  std::vector<Part> parts;
  add_users_cases(rng, parts);
  if (selection_.users_cases.empty() && (round == 0 || effort == full)) {
    const Level level = effort == full ? selection_.level : Level::quick;
    for (const Clause* const clause : selection_.clauses) {
      parts.push_back(
          {clause->id,
           [this, clause, level, rng] { return clause_cases(*clause, declared_, level, rng); },
           level == Level::quick ? 0.02 : 0.1, clause});
    }
  }
  // The commonest types come first, so that a run that is cut short has been over every operator.
  std::size_t most_kernels = 0;
  for (const std::vector<Kernel>& kernels : kernels_)
    most_kernels = std::max(most_kernels, kernels.size());
  for (std::size_t index = 0; index < most_kernels; ++index) {
    for (const std::vector<Kernel>& kernels : kernels_) {
      if (index < kernels.size()) add_kernel(kernels, index, effort, rng, parts);
    }
  }
  if (round > 0) rng.fork("order").shuffle(parts);
  for (std::int64_t i = 0; i < std::ssize(parts); ++i) {
    parts[i].is_required = round == 0;
    if (selection_.shard.has(i)) waiting_.push_back(std::move(parts[i]));
  }
}

void Schedule::add_users_cases(const Rng& rng, std::vector<Part>& parts) const {
  for (const Case& given : selection_.users_cases) {
    const auto cases = [this, &given, rng] {
      const Case c = in_declared_form(given, declared_.supports).value_or(given);
      std::vector<ClauseCase> all{{find_clause(diagnose(c, {}, INT32_MAX))->id, c}};
      if (support_for(declared_.supports, c) == nullptr || !invalid_arguments(c, INT32_MAX).empty())
        return all;
      // A cheap call gets more places for its needles.
      const double rounds = std::clamp(0.05 / cost_of(c, {.seconds_per_call = 5e-4}), 1.0, 30.0);
      for (ClauseCase& one :
           with_each_kind_of_data(c, static_cast<int>(rounds), rng.fork(to_string(given))))
        all.push_back(std::move(one));
      return all;
    };
    if (selection_.takes(given))
      parts.push_back({.name = to_string(given), .cases = cases, .seconds = 1, .is_users = true});
  }
}

void Schedule::add_kernel(const std::vector<Kernel>& kernels, std::size_t index, double effort,
                          const Rng& rng, std::vector<Part>& parts) const {
  const Kernel& kernel = kernels[index];
  if (!selection_.takes(kernel.signatures.front().calls.front())) return;
  const auto is_checked = [&](const Clause* clause) { return may_check(kernel, clause->id); };
  if (std::ranges::none_of(selection_.clauses, is_checked)) return;
  // At the quick level, a target that compiles has only a sample of each operator's kernels.
  const std::size_t sampled =
      declared_.device.emulated || kernels.size() > 2 * path_names.size() ? 1 : path_names.size();
  if (declared_.compiles && selection_.level == Level::quick && index >= sampled) return;
  Budget budget = budget_of(declared_, effort, kernels, index);
  std::size_t all_kernels = 0;
  for (const std::vector<Kernel>& some : kernels_) all_kernels += some.size();
  if (all_kernels <= most_kernels_of_a_narrow_target && selection_.level != Level::quick)
    budget.least_for_a_clause = few_judged;
  budget.seconds *= static_cast<double>(selection_.effort) / 100;
  // Each worker compiles for itself, so there a kernel is split no more than in two.
  const auto slices = static_cast<std::size_t>(
      std::min(std::ceil(budget.seconds / seconds_per_part), declared_.compiles ? 2.0 : 64.0));
  for (std::size_t slice = 0; slice < slices; ++slice) {
    const auto cases = [&kernel, budget, rng, slice, slices] {
      std::vector<ClauseCase> all = kernel_cases(kernel, budget, rng);
      std::vector<ClauseCase> taken;
      for (std::size_t i = 0, group = 0; i < all.size(); ++i) {
        group += all[i].follows_the_last ? 0 : 1;
        if (group % slices == slice) taken.push_back(std::move(all[i]));
      }
      return taken;
    };
    parts.push_back({.name = kernel.name(),
                     .cases = cases,
                     .seconds = budget.seconds / static_cast<double>(slices),
                     .may_skip_slow_cases = !declared_.compiles});
  }
}

}  // namespace flipfold::conformance
