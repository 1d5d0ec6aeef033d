#include "generators/kernel_cases.hpp"

#include <algorithm>

#include "cases/memory.hpp"
#include "generators/extents.hpp"
#include "generators/fit.hpp"
#include "generators/needles.hpp"
#include "generators/options.hpp"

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
constexpr std::array<Band, 7> large_bands{{{1 << 27, 1 << 28, 0.2, 2},
                                           {1 << 25, 1 << 26, 0.15, 3},
                                           {1 << 24, 17 << 20, 0.42},
                                           {1 << 23, 9 << 20, 0.2},
                                           {1 << 22, 9 << 19, 0.42},
                                           {1 << 20, 1 << 21, 0.65},
                                           {1 << 17, 1 << 20, 1}}};

/// Several copies of a case are held at once.
constexpr double most_bytes = 6e8;

/// What is added to a plain call.
enum class Extras : std::uint8_t {
  none,
  one_option,
  many_dense,   ///< Many options, which leave the views dense.
  many_strided  ///< Many options, and other layouts.
};

double span_of(const Index& shape, const Placement& placement, Element element) {
  const Index strides = placement.strides.value_or(row_major_strides(shape));
  double span = 1;
  for (std::size_t d = 0; d < shape.size(); ++d)
    span += std::abs(static_cast<double>(strides[d])) *
            static_cast<double>(std::max<std::int64_t>(shape[d] - 1, 0));
  return span * static_cast<double>(element.size);
}

template <class T>
std::vector<std::size_t> weighted_deck(const std::vector<T>& choices, const auto& weight_of) {
  std::vector<std::size_t> deck;
  for (std::size_t i = 0; i < choices.size(); ++i)
    deck.insert(deck.end(), weight_of(choices[i]), i);
  return deck;
}

std::string_view clause_of_call(const Case& c) {
  if (element_count(c.shape) == 0) return c.op ? "reduce.empty" : "reverse.empty";
  if (c.form == Form::shared) return "destination.overlap";
  if (c.form == Form::in_place) return "reverse.inplace";
  if (c.shape.empty() || c.shape.size() > 4) return "view.rank";
  return c.dims && c.dims->empty() ? "dims.none" : "";
}

class Generator {
 public:
  Generator(const Kernel& kernel, const Budget& budget, const Dice& dice)
      : kernel_(kernel), budget_(budget), calls_(dice), dice_(dice), left_(budget.seconds) {}

  std::vector<ClauseCase> run() {
    std::int64_t largest = 0;
    for (const Signature& signature : kernel_.signatures)
      largest = std::max(largest, signature.support->most_elements());
    largest = std::min(largest, budget_.largest);
    sweep_lengths();
    sweep_knobs();
    // With no large arrays to pay for, the small ones get more.
    const double more = largest < large_bands.back().least ? 8 : 1;
    for (const Band& band : small_bands) {
      if (band.least <= largest) fill_band(band, more * band.share, false);
    }
    const std::int64_t smalls = std::ssize(cases_);
    turns_ = 0;
    dice_ = dice_.fork("large");
    for (const Band& band : large_bands) {
      if (band.least <= largest) fill_band(band, band.share, true);
    }
    std::reverse(cases_.begin() + smalls, cases_.end());
    return std::move(cases_);
  }

 private:
  /// What one case is to be. `turn` deals its data, and `call_turn` all that might need a compile.
  struct Order {
    std::int64_t size;
    std::int64_t turn;
    std::int64_t call_turn;
    Proportions proportions;
    Extras extras = Extras::none;
    bool is_exact_size = false;
    bool is_large = false;
  };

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
      return {size, turn, turn, dice_.fork("proportions").deal(proportions, turn),
              dice_.fork("extras").deal(extras, turn)};
    return kind_of_call({size, turn, call_turn, many_terms});
  }

  /// A kernel may have only a few large cases, so the first are those that show the most.
  Order large_order(std::int64_t size, std::int64_t turn) const {
    using enum Extras;
    using enum Proportions;
    constexpr std::array proportions{many_terms,   many_terms, one_term, many_terms,
                                     balanced,     many_terms, no_terms, many_terms,
                                     many_outputs, many_terms, balanced};
    constexpr std::array extras{many_dense, many_strided, none, many_strided,
                                many_dense, one_option,   none};
    const std::int64_t swapped = turn < 2 && dice_.fork("first").chance(0.5) ? 1 - turn : turn;
    Order order{
        size,  turn, turn, proportions[turn % proportions.size()], extras[swapped % extras.size()],
        false, true};
    if (budget_.kinds_of_call == 0) return order;
    order.call_turn = turn % budget_.kinds_of_call;
    return kind_of_call(order);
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

  const Signature& signature_for(const Order& order) const {
    return kernel_.signatures[order.turn % std::ssize(kernel_.signatures)];
  }

  /// The lowest rank above 0 is the commonest, and gets most of the cases.
  Case plain_call(const Order& order) const {
    const Signature& signature = signature_for(order);
    Dice dice = calls_.fork("call").fork(order.call_turn);
    std::vector<const Case*> calls;
    for (const Case& c : signature.calls) {
      const bool is_unusual = c.shape.empty() || (c.dims && c.dims->empty());
      const bool takes_unusual =
          order.call_turn % 8 == 7 ||
          (order.proportions == Proportions::one_term && order.call_turn % 2 == 1);
      if (!is_unusual || (takes_unusual && (!c.shape.empty() || order.size < 1 << 10)))
        calls.push_back(&c);
    }
    if (calls.empty()) calls.push_back(&signature.calls.back());
    const std::size_t lowest = std::max<std::size_t>(calls.front()->shape.size(), 1);
    const bool is_balanced = order.proportions == Proportions::balanced;
    const std::size_t more = order.call_turn == 0 || (order.size >= 1 << 22 && !is_balanced) ? 0
                             : is_balanced ? dice.pick<std::size_t>({0, 1, 2, 32, 32})
                                           : dice.pick<std::size_t>({0, 0, 0, 0, 1, 1, 2, 32});
    std::erase_if(calls, [&](const Case* c) { return c->shape.size() > lowest + more; });
    Case c = *dice.pick(calls);
    // Each kept dim doubles the cost of the longest cases.
    for (const Case* const other : calls) {
      if (order.size >= 1 << 23 && budget_.seconds < 4 && budget_.kinds_of_call == 0 &&
          reduced_shape(*other).size() > reduced_shape(c).size())
        c = *other;
    }

    const auto forms = weighted_deck(signature.forms, [&](Form form) {
      if (order.is_exact_size) return 1;
      return form == Form::shared ? (c.op ? 1 : 2) : form == Form::allocating ? (c.op ? 3 : 1) : 4;
    });
    c.form =
        signature
            .forms[dice_.fork("form").deal(forms, order.turn / std::ssize(kernel_.signatures))];
    if (c.element.dtype == DType::opaque)
      c.element = Element::opaque(order.size >= 1 << 20 ? dice.pick({3, 6})
                                                        : dice.pick({1, 3, 5, 6, 12, 88}));
    if (c.user)
      c.user = dice.pick({UserOperator::affine, UserOperator::affine, UserOperator::tally});
    return c;
  }

  /// The call with its extents, or nothing if the target declares no such size.
  std::optional<Draft> shaped(Case c, const Order& order, const Support& support) const {
    using enum Proportions;
    Dice dice = dice_.fork("extents").fork(order.turn);
    const Dice short_dice = calls_.fork("short extents").fork(order.call_turn);
    Proportions proportions =
        c.shape.size() > 4 && !order.is_exact_size ? balanced : order.proportions;
    if (proportions == no_terms && !support.allows("options", "empty")) proportions = many_outputs;
    if (proportions == no_terms && c.op && !detail::facts(*c.op).takes_empty)
      proportions = many_outputs;
    if ((proportions == no_terms || proportions == one_term) && (!c.op || c.user) && order.is_large)
      proportions = many_outputs;
    const bool far_apart = order.extras == Extras::one_option && order.size >= 1 << 14 &&
                           dice.chance(0.3) && support.allows("layouts", "gaps");
    const std::int64_t size =
        far_apart ? dice.between(8, 300)
                  : order.size * (proportions == balanced && !order.is_exact_size ? 2 : 1);
    c.shape = draw_extents(c, proportions, size > 0 ? size : dice.log_between(1, 5000),
                           order.is_exact_size, short_dice, dice);
    if (order.size == 0 && !c.shape.empty()) c.shape[dice.between(0, std::ssize(c.shape) - 1)] = 0;
    fit_elements(c, support);
    if (c.form == Form::shared && support.allows("out_layouts", "offset"))
      c.destination.offset =
          dice.pick<std::int64_t>({0, 1, 1, 40, dice.between(0, element_count(c.shape) / 2)});
    if (!support.allows(c) || !invalid_arguments(c, INT32_MAX).empty()) return std::nullopt;
    Draft draft(std::move(c));
    if (far_apart) spread_out(draft, 4 * order.size, support, dice);
    return draft;
  }

  /// Returns the clause of the last option that was added.
  std::string_view add_options(Draft& draft, const Order& order, const Support& support) const {
    if (order.extras == Extras::none) return {};
    if (draft.in) return "view.strides";
    Dice dice = calls_.fork("options").fork(order.call_turn);
    std::vector<std::string_view> clauses;
    if (order.extras == Extras::one_option) {
      std::vector<Option> options(all_options().begin(), all_options().end());
      dice.shuffle(options);
      const auto added = std::find_if(options.begin(), options.end(), [&](const Option& option) {
        return add_option(draft, option, support, dice);
      });
      return added == options.end() ? "" : added->clause;
    }
    for (const Option& option : all_options()) {
      const Dice own(dice.word());
      if (dice.chance(order.extras == Extras::many_dense ? option.dense_share
                                                         : option.strided_share) &&
          add_option(draft, option, support, own))
        clauses.push_back(option.clause);
    }
    return clauses.empty() || dice.chance(0.5) ? "" : dice.pick(clauses);
  }

  std::string_view add_data(Case& c, const Order& order) const {
    const std::vector<DataKind> kinds = data_kinds(c);
    const auto deck = weighted_deck(kinds, [](const DataKind& kind) { return kind.weight; });
    const bool takes_first = order.is_large && (order.turn == 0 || order.turn % 3 == 1);
    const DataKind& kind = kinds[takes_first ? 0 : dice_.fork("kinds").deal(deck, order.turn)];
    set_data(c, kind, dice_, order.turn);
    return kind.clause;
  }

  std::optional<ClauseCase> make(const Order& order) const {
    const Support& support = *signature_for(order).support;
    std::optional<Draft> draft = shaped(plain_call(order), order, support);
    if (!draft) return std::nullopt;
    const std::string_view of_option = add_options(*draft, order, support);
    Case& c = draft->call;
    const std::string_view of_data = add_data(c, order);
    const std::string_view of_call = clause_of_call(c);
    if (c.user || c.exact) return ClauseCase{of_data, std::move(c)};
    return ClauseCase{!of_option.empty() ? of_option
                      : !of_call.empty() ? of_call
                                         : of_data,
                      std::move(c)};
  }

  /// Keeps the case if `allowance` pays for more than half of it. Returns whether to go on.
  bool buy(std::optional<ClauseCase> made, double& allowance) {
    if (!made || bytes_of(made->call) > most_bytes * (budget_.largest > 1 << 26 ? 4 : 1))
      return true;
    const double cost = cost_of(made->call, budget_);
    if (cost > 2 * allowance) return false;
    take(std::move(*made), allowance);
    return true;
  }

  void take(ClauseCase made, double& allowance) {
    const double cost = cost_of(made.call, budget_);
    allowance -= cost;
    left_ -= cost;
    cases_.push_back(std::move(made));
  }

  void sweep_lengths() {
    Index lengths = swept_lengths(std::min<std::int64_t>(budget_.largest, 1 << 16));
    dice_.fork("lengths").shuffle(lengths);
    lengths.insert(lengths.begin(), {2, 0, 1});
    const std::int64_t least = budget_.least_cases * std::ssize(kernel_.signatures);
    double allowance = 0.06 * left_;
    // A rich budget goes round twice, since each length gets one of several proportions.
    for (std::int64_t i = 0; i < 2 * std::ssize(lengths); ++i) {
      Order order = small_order(i % 29 == 28 ? 0 : lengths[i % std::ssize(lengths)], turns_++);
      order.is_exact_size = true;
      if (budget_.kinds_of_call == 0 && order.extras != Extras::one_option)
        order.extras = Extras::none;
      std::optional<ClauseCase> made = make(order);
      if (i < least && made) {
        take(std::move(*made), allowance);
      } else if (!buy(std::move(made), allowance)) {
        break;
      }
    }
  }

  void sweep_knobs() {
    double allowance = 0.03 * left_;
    for (std::int64_t s = 0; s < std::ssize(kernel_.signatures); ++s) {
      const Support& support = *kernel_.signatures[s].support;
      const std::vector<Case> pairs = with_knob_pairs({}, support, dice_.fork("knobs"));
      const std::int64_t count = budget_.kinds_of_call == 0
                                     ? std::ssize(pairs)
                                     : std::min(budget_.knob_pairs, std::ssize(pairs));
      for (std::int64_t p = 0; p < count && (p < 2 || allowance > 0); ++p) {
        const std::int64_t block = pairs[p].block_size.value_or(1);
        const std::int64_t tile = block * pairs[p].items_per_thread.value_or(1);
        for (const std::int64_t length : {block / 2 + 2, 4 * tile + 1, std::int64_t{5003}}) {
          const std::int64_t turn = turns_++ * std::ssize(kernel_.signatures) + s;
          const std::int64_t size = std::min({length, budget_.largest, std::int64_t{70'001}});
          std::optional<ClauseCase> made = make({size, turn, budget_.kinds_of_call == 0 ? turn : 0,
                                                 Proportions::many_terms, Extras::none, true});
          if (!made) continue;
          made->clause = "knobs.result";
          made->call.block_size = pairs[p].block_size;
          made->call.items_per_thread = pairs[p].items_per_thread;
          take(std::move(*made), allowance);
        }
      }
    }
  }

  void fill_band(const Band& band, double share, bool is_large) {
    double allowance = share * left_;
    Dice dice = dice_.fork("sizes").fork(band.least);
    const double most_cases =
        std::min(band.most_cases * std::max(1.0, budget_.seconds / 10), 3000.0);
    for (int i = 0; i < most_cases; ++i, ++turns_) {
      const std::int64_t size = dice.log_between(band.least, band.most);
      if (!buy(make(is_large ? large_order(size, turns_) : small_order(size, turns_)), allowance))
        break;
    }
  }

  const Kernel& kernel_;
  const Budget& budget_;
  Dice calls_;  ///< For all that might need a compile, which small and large cases share.
  Dice dice_;
  double left_;
  std::int64_t turns_ = 0;
  std::vector<ClauseCase> cases_;
};

}  // namespace

double bytes_of(const Case& c) {
  const double source = span_of(c.shape, c.source, c.element);
  return c.form == Form::in_place
             ? source
             : source + span_of(destination_shape(c), c.destination, destination_element(c));
}

double cost_of(const Case& c, const Budget& budget) {
  const auto elements = static_cast<double>(element_count(c.shape));
  const auto outputs = static_cast<double>(c.op ? element_count(destination_shape(c)) : 0);
  // The oracle judges exact sums. A short cycle with a few needles is quick to build and to judge.
  const bool is_hay = !c.data.empty() && outputs <= 8;
  const auto size = static_cast<double>(c.element.size);
  const double per_element = c.exact  ? 200
                             : c.user ? 4 + 3 * size
                                      : (is_hay ? 1.5 : 3) + (c.source.strides ? 1.5 : 0);
  const double nanoseconds =
      0.6 * bytes_of(c) + per_element * elements + (c.exact ? 1000 : 10) * outputs;
  return (budget.seconds_per_call + 1e-9 * nanoseconds) * (c.twice ? 2 : 1);
}

std::vector<ClauseCase> kernel_cases(const Kernel& kernel, const Budget& budget, const Dice& dice) {
  return Generator(kernel, budget, dice.fork(kernel.name())).run();
}

std::vector<ClauseCase> with_each_kind_of_data(const Case& c, int rounds, const Dice& dice) {
  std::vector<ClauseCase> cases;
  const std::vector<DataKind> kinds = data_kinds(c);
  for (std::int64_t k = 0; k < std::ssize(kinds); ++k) {
    const std::int64_t sets = std::max<std::int64_t>(std::ssize(kinds[k].needles), 1);
    const bool varies = kinds[k].hay.size() != 1 || !kinds[k].needles.empty();
    for (std::int64_t turn = 0;
         turn < (varies ? std::max<std::int64_t>(sets, std::int64_t{rounds} * kinds[k].weight) : 1);
         ++turn)
      set_data(cases.emplace_back(ClauseCase{kinds[k].clause, c}).call, kinds[k], dice.fork(k),
               turn);
  }
  return cases;
}

}  // namespace flipfold::conformance
