#include "generators/kernel_cases.hpp"

#include <algorithm>

#include "cases/memory.hpp"
#include "generators/extents.hpp"
#include "generators/fit.hpp"
#include "generators/needles.hpp"
#include "generators/options.hpp"

namespace flipfold::conformance {
namespace {

/// A range of sizes. Most faults that need a size show at every greater one, so the large bands are
/// narrow and far apart.
struct Band {
  std::int64_t least;
  std::int64_t most;
  double share;  ///< Of the budget that the bands before it have left.
  int most_cases;
};

constexpr std::array<Band, 9> bands{{{2, 1 << 10, 0.06, 500},
                                     {1 << 10, 1 << 14, 0.06, 400},
                                     {1 << 14, 1 << 17, 0.07, 250},
                                     {1 << 17, 1 << 20, 0.14, 120},
                                     {1 << 20, 3 << 19, 0.22, 60},
                                     {1 << 22, 5 << 20, 0.42, 40},
                                     {1 << 24, 9 << 21, 0.85, 20},
                                     {1 << 25, 1 << 26, 1, 4},
                                     {1 << 27, 1 << 28, 1, 2}}};

/// Several copies of a case are held at once.
constexpr double most_bytes = 6e8;

/// What is added to a plain call.
enum class Extras : std::uint8_t { none, one_option, many_options };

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
      : kernel_(kernel), budget_(budget), dice_(dice), left_(budget.seconds) {}

  std::vector<ClauseCase> run() {
    sweep_lengths();
    sweep_knobs();
    std::int64_t most = 0;
    for (const Signature& signature : kernel_.signatures)
      most = std::max(most, signature.support->most_elements());
    std::vector<Band> reached;
    for (Band band : bands) {
      if (band.least > std::min(most, budget_.largest)) break;
      reached.push_back(band);
    }
    for (const Band& band : reached) fill_band(band, &band == &reached.back() ? 1 : band.share);
    return std::move(cases_);
  }

 private:
  /// What one case is to be. `turn` deals its data, and `call_turn` all that might need a compile.
  struct Order {
    std::int64_t size;
    bool is_exact_size;
    Extras extras;
    std::int64_t turn;
    std::int64_t call_turn;
  };

  Order next_order(std::int64_t size, bool is_exact_size, std::span<const Extras> extras) {
    const std::int64_t turn = turns_++;
    if (budget_.kinds_of_call == 0)
      return {size, is_exact_size, dice_.fork("extras").deal(extras, turn), turn, turn};
    const std::int64_t kind = turn % budget_.kinds_of_call;
    return {size, is_exact_size,
            kind == 0       ? Extras::none
            : kind % 3 == 2 ? Extras::one_option
                            : Extras::many_options,
            turn, kind};
  }

  const Signature& signature_for(const Order& order) const {
    return kernel_.signatures[order.turn % std::ssize(kernel_.signatures)];
  }

  /// The lowest rank above 0 is the commonest, and gets more than half of the cases.
  Case plain_call(const Order& order) const {
    const Signature& signature = signature_for(order);
    Dice dice = dice_.fork("call").fork(order.call_turn);
    std::vector<const Case*> calls;
    for (const Case& c : signature.calls) {
      const bool is_unusual = c.shape.empty() || (c.dims && c.dims->empty());
      if (!is_unusual || (order.size < 1 << 20 && order.call_turn % 8 == 7)) calls.push_back(&c);
    }
    if (calls.empty()) calls.push_back(&signature.calls.back());
    const std::size_t lowest = std::max<std::size_t>(calls.front()->shape.size(), 1);
    const std::size_t highest =
        order.call_turn == 0 ? lowest : lowest + dice.pick<std::size_t>({0, 0, 0, 0, 1, 1, 2, 32});
    std::erase_if(calls, [&](const Case* c) { return c->shape.size() > highest; });
    Case c = *dice.pick(calls);

    const auto forms = weighted_deck(signature.forms, [&](Form form) {
      return form == Form::shared || order.is_exact_size ? 1 : form == Form::allocating ? 2 : 3;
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
    const Dice short_dice = dice_.fork("short extents").fork(order.call_turn);
    Proportions proportions =
        dice_.fork("proportions")
            .deal(std::array{many_terms, many_terms, many_terms, many_outputs, balanced},
                  order.call_turn);
    if (c.shape.size() > 4 && !order.is_exact_size) proportions = balanced;
    const bool far_apart = order.extras == Extras::one_option && order.size >= 1 << 14 &&
                           dice.chance(0.2) && support.allows("layouts", "gaps");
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
    Dice dice = dice_.fork("options").fork(order.call_turn);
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
      if (dice.chance(option.share) && add_option(draft, option, support, own))
        clauses.push_back(option.clause);
    }
    return clauses.empty() || dice.chance(0.5) ? "" : dice.pick(clauses);
  }

  std::string_view add_data(Case& c, std::int64_t turn) const {
    const std::vector<DataKind> kinds = data_kinds(c);
    const auto deck = weighted_deck(kinds, [](const DataKind& kind) { return kind.weight; });
    const DataKind& kind = kinds[dice_.fork("kinds").deal(deck, turn)];
    set_data(c, kind, dice_, turn);
    return kind.clause;
  }

  std::optional<ClauseCase> make(const Order& order) const {
    const Support& support = *signature_for(order).support;
    std::optional<Draft> draft = shaped(plain_call(order), order, support);
    if (!draft) return std::nullopt;
    const std::string_view of_option = add_options(*draft, order, support);
    Case& c = draft->call;
    const std::string_view of_data = add_data(c, order.turn);
    const std::string_view of_call = clause_of_call(c);
    if (c.user || c.exact) return ClauseCase{of_data, std::move(c)};
    return ClauseCase{!of_option.empty() ? of_option
                      : !of_call.empty() ? of_call
                                         : of_data,
                      std::move(c)};
  }

  /// Keeps the case if `allowance` pays for it. If it pays for a part, that is the chance.
  bool buy(std::optional<ClauseCase> made, double& allowance) {
    if (!made || bytes_of(made->call) > most_bytes * (budget_.largest > 1 << 26 ? 4 : 1))
      return true;
    const double cost = cost_of(made->call, budget_);
    const bool is_bought =
        cost < 8 * allowance && dice_.fork("luck").fork(turns_).chance(allowance / cost);
    const double spent = std::min(cost, std::max(allowance, 0.0));
    if (is_bought) cases_.push_back(std::move(*made));
    allowance -= spent;
    left_ -= spent;
    return allowance > 0;
  }

  void sweep_lengths() {
    Index lengths = swept_lengths(std::min<std::int64_t>(budget_.largest, 1 << 16));
    dice_.fork("lengths").shuffle(lengths);
    lengths.insert(lengths.begin(), {2, 0, 1});
    const std::int64_t least = budget_.least_cases * std::ssize(kernel_.signatures);
    double allowance = 0.12 * left_;
    // A rich budget goes round twice, since each length gets one of several proportions.
    for (std::int64_t i = 0; i < 2 * std::ssize(lengths); ++i) {
      const std::int64_t length = i % 29 == 28 ? 0 : lengths[i % std::ssize(lengths)];
      constexpr std::array extras{Extras::none, Extras::none, Extras::one_option};
      std::optional<ClauseCase> made = make(next_order(length, true, extras));
      if (i < least && made) {
        allowance -= cost_of(made->call, budget_);
        cases_.push_back(std::move(*made));
      } else if (!buy(std::move(made), allowance)) {
        break;
      }
    }
  }

  void sweep_knobs() {
    double allowance = 0.08 * left_;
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
          std::optional<ClauseCase> made =
              make({std::min({length, budget_.largest, std::int64_t{70'001}}), true, Extras::none,
                    turn, budget_.kinds_of_call == 0 ? turn : 0});
          if (!made) continue;
          made->clause = "knobs.result";
          made->call.block_size = pairs[p].block_size;
          made->call.items_per_thread = pairs[p].items_per_thread;
          allowance -= cost_of(made->call, budget_);
          left_ -= cost_of(made->call, budget_);
          cases_.push_back(std::move(*made));
        }
      }
    }
  }

  void fill_band(const Band& band, double share) {
    constexpr std::array extras{Extras::none,         Extras::none,         Extras::one_option,
                                Extras::many_options, Extras::many_options, Extras::many_options};
    double allowance = share * left_;
    Dice dice = dice_.fork("sizes").fork(band.least);
    const double most_cases = band.most_cases * std::max(1.0, budget_.seconds / 10);
    for (int i = 0; i < most_cases; ++i) {
      if (!buy(make(next_order(dice.log_between(band.least, band.most), false, extras)), allowance))
        break;
    }
  }

  const Kernel& kernel_;
  const Budget& budget_;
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
  // The oracle judges exact sums and users' operators.
  const double per_element = c.exact || c.user  ? 200 + 5 * static_cast<double>(c.element.size)
                             : c.source.strides ? 5
                                                : 2.5;
  const double nanoseconds =
      1.0 * bytes_of(c) + per_element * elements + (c.exact ? 1000 : 10) * outputs;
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
