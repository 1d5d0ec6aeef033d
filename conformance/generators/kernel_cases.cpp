#include "generators/kernel_cases.hpp"

#include <algorithm>
#include <map>

#include "cases/memory.hpp"

namespace flipfold::conformance {
namespace {

/// A range of sizes.
struct Band {
  std::int64_t least;
  std::int64_t most;
  double share;  ///< Of the budget that is left when it is filled.
  int most_cases = INT32_MAX;
};

constexpr std::array<Band, 3> small_bands{
    {{2, 1 << 10, 0.03, 500}, {1 << 10, 1 << 14, 0.03, 400}, {1 << 14, 1 << 17, 0.05, 250}}};

/// A fault that needs some size mostly shows at every greater one. So these are narrow, and are
/// filled from the top. One that the budget cannot pay for leaves its share to the next.
constexpr std::array<Band, 9> large_bands{{{1 << 27, 1 << 28, 0.06, 2},
                                           {1 << 25, 1 << 26, 0.06, 3},
                                           {1 << 24, 17 << 20, 0.36},
                                           {1 << 23, 9 << 20, 0.33},
                                           {1 << 22, 9 << 19, 0.4},
                                           {1 << 21, 9 << 18, 0.45},
                                           {1 << 20, 3 << 19, 0.5},
                                           {1 << 18, 1 << 20, 0.7},
                                           {1 << 17, 1 << 18, 1}}};

/// With fewer kinds of call than this, a kernel that compiles has only a few shapes.
constexpr std::int64_t few_kinds_of_call = 4;

/// Several copies of a case are held at once.
constexpr double most_bytes = 6e8;

double span_of(const Index& shape, const Placement& placement, Element element) {
  const Index strides = placement.strides.value_or(row_major_strides(shape));
  double span = 1;
  for (std::size_t d = 0; d < shape.size(); ++d)
    span += std::abs(static_cast<double>(strides[d])) *
            static_cast<double>(std::max<std::int64_t>(shape[d] - 1, 0));
  return span * static_cast<double>(element.size);
}

/// Cases that are run one after the other.
using Group = std::vector<ClauseCase>;

class Generator {
 public:
  Generator(const Kernel& kernel, const Budget& budget, const Rng& rng)
      : kernel_(kernel),
        budget_(budget),
        templates_(call_templates(kernel)),
        calls_(rng),
        rng_(rng),
        left_(budget.seconds) {}

  std::vector<ClauseCase> run() {
    std::int64_t largest = 0;
    for (const Signature& signature : kernel_.signatures)
      largest = std::max(largest, signature.support->most_elements());
    largest = std::min(largest, budget_.largest);
    if (budget_.kinds_of_call != 0 && budget_.kinds_of_call < few_kinds_of_call) {
      sweep_knobs();
      add_few_shapes(largest);
      return in_running_order(groups_.size());
    }
    sweep_lengths();
    sweep_knobs();
    // With no large arrays to pay for, the small ones get more.
    const double more = largest < large_bands.back().least ? 8 : 1;
    for (const Band& band : small_bands) {
      if (band.least <= largest) fill_band(band, more * band.share, false);
    }
    top_up_clauses(largest);
    const std::size_t smalls = groups_.size();
    turns_ = 0;
    rng_ = rng_.fork("large");
    for (const Band& band : large_bands) {
      if (band.least <= largest) fill_band(band, band.share, true);
    }
    return in_running_order(smalls);
  }

 private:
  /// After the first `smalls`, sizes rise, so that a fault is first seen in a smaller case. Some
  /// then fall, so that they meet what a longer call left behind.
  std::vector<ClauseCase> in_running_order(std::size_t smalls) const {
    std::vector<ClauseCase> cases;
    const auto add = [&](std::size_t i) {
      cases.insert(cases.end(), groups_[i].begin(), groups_[i].end());
    };
    const auto falls = [&](std::size_t i) { return (i - smalls) % 3 == 1; };
    for (std::size_t i = 0; i < smalls; ++i) add(i);
    for (std::size_t i = groups_.size(); i-- > smalls;) {
      if (!falls(i)) add(i);
    }
    for (std::size_t i = smalls; i < groups_.size(); ++i) {
      if (falls(i)) add(i);
    }
    return cases;
  }

  /// A small case is dealt all that it has.
  Order small_order(std::int64_t size, std::int64_t turn) const {
    using enum Extras;
    using enum Proportions;
    const std::int64_t call_turn = budget_.kinds_of_call == 0 ? turn : turn % budget_.kinds_of_call;
    constexpr std::array proportions{many_terms, many_terms,   many_terms,   many_terms,
                                     many_terms, many_outputs, many_outputs, one_term,
                                     no_terms,   balanced,     balanced};
    constexpr std::array extras{none, none, one_option, one_option, many_dense, many_strided};
    if (budget_.kinds_of_call == 0)
      return {size, turn, turn, rng_.fork("proportions").deal(proportions, turn),
              rng_.fork("extras").deal(extras, turn)};
    return kind_of_call({size, turn, call_turn, many_terms});
  }

  /// The first follow the call templates, and after those every third one does.
  Order large_order(const Band& band, std::int64_t size, std::int64_t turn) const {
    Order order = small_order(size, turn);
    order.is_large = true;
    const std::int64_t templates = std::ssize(templates_);
    if (turn >= templates && turn % 3 != 0) return order;
    order.surest_data = template_data_;
    if (budget_.kinds_of_call != 0) return order;
    order.call_template = &templates_[turn < templates ? turn : turn / 3 % templates];
    if (turn < templates) order.size = band.least;
    order.proportions = order.call_template->proportions;
    order.length = order.call_template->length;
    return order;
  }

  /// For a target that compiles: one of its few kinds of call, of which the first is plain.
  static Order kind_of_call(Order order) {
    using enum Extras;
    using enum Proportions;
    order.extras =
        std::array{none, many_strided, many_dense, none, one_option}[order.call_turn % 5];
    order.proportions =
        std::array{many_terms, many_terms, balanced, many_outputs}[order.call_turn % 4];
    return order;
  }

  /// The case is smaller than the order if that would take too much memory.
  std::optional<ClauseCase> make(Order order) const {
    std::optional<ClauseCase> made = make_case(kernel_, order, calls_, rng_);
    while (made && bytes_of(made->call) > most_bytes * (budget_.largest > 1 << 26 ? 4 : 1)) {
      order.size /= 2;
      made = make_case(kernel_, order, calls_, rng_);
    }
    return made;
  }

  /// Keeps the case if `allowance` pays for more than half of it. Returns whether to go on.
  bool buy(const Order& order, double& allowance) {
    const std::optional<ClauseCase> made = make(order);
    if (!made) return true;
    Group group{*made};
    const bool repeats = order.call_template != nullptr
                             ? order.call_template->is_repeated_dense
                             : order.turn % 4 == 0 && budget_.kinds_of_call == 0;
    if (repeats && made->call.source.strides) {
      group.push_back({"view.strides", made->call, false, true});
      group.back().call.source.strides.reset();
    }
    if (cost_of(made->call, budget_) * static_cast<double>(group.size()) > 2 * allowance)
      return false;
    if (takes_the_next_data(made->call, order)) ++template_data_;
    take(std::move(group), allowance);
    return true;
  }

  void take(Group group, double& allowance) {
    for (const ClauseCase& one : group) {
      const double cost = cost_of(one.call, budget_);
      allowance -= cost;
      left_ -= cost;
    }
    groups_.push_back(std::move(group));
  }

  /// A sweep takes some cases unpaid. One with many segments and many rows would leave nothing for
  /// the large ones.
  bool is_cheap(const Case& c) const {
    return cost_of(c, budget_) < 0.01 + 0.02 * budget_.seconds + budget_.seconds_per_call;
  }

  void sweep_lengths() {
    Index lengths = swept_lengths(std::min<std::int64_t>(budget_.largest, 1 << 16));
    rng_.fork("lengths").shuffle(lengths);
    lengths.insert(lengths.begin(), {2, 0, 1});
    const std::int64_t least = budget_.least_cases * std::ssize(kernel_.signatures);
    double allowance = 0.06 * left_;
    // A rich budget goes round twice, since each length gets one of several proportions.
    for (std::int64_t i = 0; i < 2 * std::ssize(lengths); ++i) {
      Order order = small_order(i % 29 == 28 ? 0 : lengths[i % std::ssize(lengths)], turns_++);
      order.length = Length::exact;
      if (budget_.kinds_of_call == 0 && order.extras != Extras::one_option)
        order.extras = Extras::none;
      if (i >= least) {
        if (!buy(order, allowance)) break;
      } else if (const std::optional<ClauseCase> made = make(order); made && is_cheap(made->call)) {
        take({*made}, allowance);
      }
    }
  }

  void sweep_knobs() {
    double allowance = 0.03 * left_;
    for (std::int64_t s = 0; s < std::ssize(kernel_.signatures); ++s) {
      const Support& support = *kernel_.signatures[s].support;
      const std::vector<Case> pairs = with_knob_pairs({}, support, rng_.fork("knobs"));
      const std::int64_t count = budget_.kinds_of_call == 0
                                     ? std::ssize(pairs)
                                     : std::min(budget_.knob_pairs, std::ssize(pairs));
      for (std::int64_t p = 0; p < count && (p < 2 || allowance > 0); ++p) {
        const std::int64_t block = pairs[p].block_size.value_or(1);
        const std::int64_t tile = block * pairs[p].items_per_thread.value_or(1);
        for (const std::int64_t length : {block / 2 + 2, 4 * tile + 1, std::int64_t{5003}}) {
          const std::int64_t turn = turns_++ * std::ssize(kernel_.signatures) + s;
          const std::int64_t size = std::min({length, budget_.largest, std::int64_t{70'001}});
          std::optional<ClauseCase> made =
              make({size, turn, budget_.kinds_of_call == 0 ? turn : 0, Proportions::many_terms,
                    Extras::none, Length::exact});
          if (!made || !is_cheap(made->call)) continue;
          made->clause = "knobs.result";
          made->call.block_size = pairs[p].block_size;
          made->call.items_per_thread = pairs[p].items_per_thread;
          take({*made}, allowance);
        }
      }
    }
  }

  /// Another length can cost another compile, and other data costs none. So each kind of call has
  /// three shapes, each with many kinds of data: a length of the sweep, in every form; one of the
  /// call templates; and a large plain call.
  void add_few_shapes(std::int64_t largest) {
    const auto repeat = [&](Order order, std::int64_t times) {
      for (std::int64_t i = 0; i < times; ++i) {
        order.turn = turns_++;
        if (order.surest_data) order.surest_data = i;
        double allowance = 0;
        if (const std::optional<ClauseCase> made = make(order)) take({*made}, allowance);
      }
    };
    const Index lengths = swept_lengths(std::min<std::int64_t>(largest, 1 << 16));
    for (std::int64_t kind = 0; kind < budget_.kinds_of_call; ++kind) {
      repeat({rng_.fork("lengths").deal(lengths, kind), 0, 0, Proportions::many_terms, Extras::none,
              Length::exact},
             budget_.least_cases * std::ssize(kernel_.signatures));
      if (largest < large_bands.back().least) continue;
      const CallTemplate& call_template =
          templates_[rng_.fork("rungs").fork(kind).between(1, std::ssize(templates_) - 1)];
      repeat({1 << 16, 0, 1 + kind, call_template.proportions, Extras::none, Length::ragged, true,
              &call_template, 0},
             call_template.proportions == Proportions::balanced ? 1 : 6);
      // The oracle judges exact sums, and takes a second for a few million terms.
      const std::int64_t large = std::min<std::int64_t>(largest, kernel_.exact ? 1 << 20 : 1 << 24);
      repeat({large >> 3 * kind, 0, 0, Proportions::many_terms, Extras::none, Length::ragged, true,
              nullptr, 0},
             2);
    }
  }

  /// Draws more small cases, and keeps those of a clause that has some but too few.
  void top_up_clauses(std::int64_t largest) {
    if (budget_.least_for_a_clause == 0) return;
    std::map<std::string_view, std::int64_t> counts;
    for (const Group& group : groups_) ++counts[group.front().clause];
    Rng rng = rng_.fork("top up");
    for (int attempt = 0; attempt < 500; ++attempt) {
      const std::int64_t size = rng.log_between(1, std::clamp<std::int64_t>(largest, 1, 1 << 10));
      const std::optional<ClauseCase> made =
          make(small_order(attempt % 16 == 0 ? 0 : size, turns_++));
      const auto count = made ? counts.find(made->clause) : counts.end();
      double allowance = 0;
      if (count != counts.end() && count->second++ < budget_.least_for_a_clause)
        take({*made}, allowance);
    }
  }

  void fill_band(const Band& band, double share, bool is_large) {
    double allowance = share * left_;
    Rng rng = rng_.fork("sizes").fork(band.least);
    const double most_cases =
        std::min(band.most_cases * std::max(1.0, budget_.seconds / 10), 3000.0);
    for (int i = 0; i < most_cases; ++i, ++turns_) {
      const std::int64_t size = rng.log_between(band.least, band.most);
      if (!buy(is_large ? large_order(band, size, turns_) : small_order(size, turns_), allowance))
        break;
    }
  }

  const Kernel& kernel_;
  const Budget& budget_;
  std::vector<CallTemplate> templates_;
  Rng calls_;  ///< For all that might need a compile, which small and large cases share.
  Rng rng_;
  double left_;
  std::int64_t turns_ = 0;
  std::size_t template_data_ = 0;  ///< How many cases have had the surest data.
  std::vector<Group> groups_;
};

}  // namespace

double bytes_of(const Case& c) {
  double source = span_of(c.shape, c.source, c.element) + 8 * static_cast<double>(offset_count(c));
  if (c.where)
    source += span_of(c.where->shape.value_or(c.shape), c.where->placement, DType::boolean);
  if (c.weights)
    source += span_of(c.weights->shape.value_or(c.shape), c.weights->placement, c.element);
  return c.form == Form::in_place
             ? source
             : source + span_of(destination_shape(c), c.destination, destination_element(c));
}

double cost_of(const Case& c, const Budget& budget) {
  const auto elements = static_cast<double>(element_count(c.shape));
  const auto outputs = static_cast<double>(c.op ? element_count(destination_shape(c)) : 0);
  // The oracle judges exact sums. A short cycle with a few needles is quick to build and to judge.
  const bool is_hay = !c.data.empty() && c.run == 1 && outputs <= 8;
  const auto size = static_cast<double>(c.element.size);
  const double per_element = c.exact            ? 200
                             : c.user           ? 4 + 3 * size
                             : has_selection(c) ? 8
                                                : (is_hay ? 1.5 : 3) + (c.source.strides ? 1.5 : 0);
  const double nanoseconds = 0.6 * bytes_of(c) + per_element * elements +
                             (c.exact            ? 1000
                              : has_selection(c) ? 80
                                                 : 10) *
                                 outputs;
  return (budget.seconds_per_call + 1e-9 * nanoseconds) * (c.twice ? 2 : 1);
}

bool may_check(const Kernel& kernel, std::string_view clause) {
  const auto is_under = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](auto start) { return clause.starts_with(start); });
  };
  if (is_under({"knobs.result", "view.strides"})) return true;
  if (kernel.selects) return is_under({"select.", "reduce.indices", "exact.mean"});
  if (is_under({"view.", "dims.n", "destination.overlap", "call.repeatable"})) return true;
  if (!kernel.op)
    return is_under({"reverse.bits", "reverse.empty", "reverse.inplace", "reverse.range"});
  return is_under({"reduce.", "float.", "exact.", "custom.", "type.bool", "device.subnormals"});
}

std::vector<ClauseCase> kernel_cases(const Kernel& kernel, const Budget& budget, const Rng& rng) {
  return Generator(kernel, budget, rng.fork(kernel.name())).run();
}

}  // namespace flipfold::conformance
