#include "generators/order.hpp"

#include <algorithm>
#include <tuple>

#include "generators/fit.hpp"
#include "generators/needles.hpp"
#include "generators/selections.hpp"
#include "judge/diagnosis.hpp"

namespace flipfold::conformance {
namespace {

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

class Maker {
 public:
  Maker(const Kernel& kernel, const Rng& calls, const Rng& rng)
      : kernel_(kernel), calls_(calls), rng_(rng) {}

  std::optional<ClauseCase> make(const Order& order) const {
    const Support& support = *signature_for(order).support;
    std::optional<Draft> draft = shaped(plain_call(order), order, support);
    if (!draft) return std::nullopt;
    if (kernel_.selects && !select(*draft, order, support)) return std::nullopt;
    const std::string_view of_option = add_options(*draft, order, support);
    Case& c = draft->call;
    const std::string_view of_data = add_data(c, order);
    const std::string_view of_call = clause_of_call(c);
    if (kernel_.selects) {
      Rng rng = rng_.fork("left out").fork(order.turn);
      add_terms_to_leave_out(c, rng);
    }
    if (c.exact && (c.op == Op::mean || kernel_.selects))
      return ClauseCase{"exact.mean", std::move(c)};
    if (kernel_.selects) return ClauseCase{clause_of_selection(c), std::move(c)};
    if (c.user || c.exact) return ClauseCase{of_data, std::move(c)};
    return ClauseCase{!of_option.empty() ? of_option
                      : !of_call.empty() ? of_call
                                         : of_data,
                      std::move(c)};
  }

 private:
  const Signature& signature_for(const Order& order) const {
    return kernel_.signatures[order.turn % std::ssize(kernel_.signatures)];
  }

  static Case call_on(const CallTemplate& call_template, const Signature& signature, Rng& rng) {
    const auto distance = [&](const Case& c) {
      const std::size_t named = reduced_shape(c).size();
      const bool fits = call_template.dims == DimSet::none        ? named == 0
                        : call_template.dims == DimSet::single    ? named == 1
                        : call_template.dims == DimSet::split     ? named > 1
                        : call_template.dims == DimSet::high_rank ? c.shape.size() > 4 && named > 0
                                                                  : named > 0;
      // Each kept dim doubles the cost of a case with many terms.
      const std::size_t kept =
          call_template.proportions == Proportions::many_terms ? c.shape.size() - named : 0;
      return std::tuple(c.shape.empty(), !fits, !fits && named == 0, c.shape.size(), kept);
    };
    std::vector<Case> calls = signature.calls;
    rng.shuffle(calls);
    return std::ranges::min(calls, {}, distance);
  }

  /// The lowest rank above 0 is the commonest, and gets most of the cases.
  static Case drawn_call(const Order& order, const Signature& signature, Rng& rng) {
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
                             : is_balanced ? rng.pick<std::size_t>({0, 1, 2, 32, 32})
                                           : rng.pick<std::size_t>({0, 0, 0, 1, 1, 1, 2, 32});
    std::erase_if(calls, [&](const Case* c) { return c->shape.size() > lowest + more; });
    return *rng.pick(calls);
  }

  Case plain_call(const Order& order) const {
    const Signature& signature = signature_for(order);
    Rng rng = calls_.fork("call").fork(order.call_turn);
    Case c = order.call_template != nullptr ? call_on(*order.call_template, signature, rng)
                                            : drawn_call(order, signature, rng);

    const auto forms = weighted_deck(signature.forms, [&](Form form) {
      if (order.length == Length::exact) return 1;
      return form == Form::shared ? (c.op ? 1 : 2) : form == Form::allocating ? (c.op ? 3 : 1) : 4;
    });
    c.form =
        signature.forms[rng_.fork("form").deal(forms, order.turn / std::ssize(kernel_.signatures))];
    if (order.call_template != nullptr &&
        std::ranges::count(signature.forms, order.call_template->form) != 0)
      c.form = order.call_template->form;
    if (c.element.dtype == DType::opaque)
      c.element =
          Element::opaque(order.is_large ? std::array{3, 3, 3, 12, 6, 12}[order.call_turn % 6]
                                         : rng.pick({1, 3, 5, 6, 12, 88}));
    // The spec has no users' operator on 5 bytes.
    if (c.user && c.element.size == 5) c.element = Element::opaque(3);
    if (c.user && order.call_turn % 3 == 2) c.user = UserOperator::tally;
    return c;
  }

  /// The call with its extents, or nothing if the target declares no such size.
  std::optional<Draft> shaped(Case c, const Order& order, const Support& support) const {
    using enum Proportions;
    Rng rng = rng_.fork("extents").fork(order.turn);
    const Rng short_dice = calls_.fork("short extents").fork(order.call_turn);
    Proportions proportions =
        c.shape.size() > 4 && order.length != Length::exact ? balanced : order.proportions;
    if (proportions == no_terms && !support.allows("options", "empty")) proportions = many_outputs;
    const bool needs_terms = c.op && !detail::facts(*c.op).takes_empty;
    const bool takes_init = needs_terms && detail::facts(*c.op).takes_init;
    if (proportions == no_terms && needs_terms && !takes_init) proportions = many_outputs;
    if (proportions == no_terms && (!c.op || c.user) && order.is_large) proportions = many_outputs;
    if (proportions == no_terms && takes_init) c.init = 1;
    const bool far_apart = order.call_template == nullptr && order.extras == Extras::one_option &&
                           order.size >= 1 << 14 && rng.chance(0.3) &&
                           support.allows("layouts", "gaps");
    // Where drawn dims share the size, the terms or the outputs alone are to come near it.
    const bool is_doubled = proportions == balanced && order.length == Length::any_length &&
                            order.call_template == nullptr;
    const std::int64_t size = far_apart ? rng.between(8, 300) : order.size * (is_doubled ? 2 : 1);
    c.shape = draw_extents(c, proportions, size > 0 ? size : rng.log_between(1, 5000), order.length,
                           short_dice, rng);
    if (order.size == 0 && !c.shape.empty()) c.shape[rng.between(0, std::ssize(c.shape) - 1)] = 0;
    fit_elements(c, support);
    if (c.form == Form::shared && support.allows("out_layouts", "offset"))
      c.destination.offset =
          rng.pick<std::int64_t>({0, 1, 1, 40, rng.between(0, element_count(c.shape) / 2)});
    if (!support.allows(c) || !invalid_arguments(c, INT32_MAX).empty()) return std::nullopt;
    Draft draft(std::move(c));
    if (far_apart) spread_out(draft, 4 * order.size, support, rng);
    return draft;
  }

  /// The sets take turns. One that the call's dims or the line rule out yields to the next.
  bool select(Draft& draft, const Order& order, const Support& support) const {
    const CallTemplate* const chosen = order.call_template;
    const std::vector<Selections> sets =
        selection_sets(possible_selections(draft.call, support),
                       chosen != nullptr ? chosen->selections : Selections{});
    const std::size_t first =
        chosen != nullptr ? 0 : order.call_turn + calls_.fork("first set").between(0, 7);
    for (std::size_t i = 0; i < sets.size(); ++i) {
      Case c = draft.call;
      Rng rng = rng_.fork("selections").fork(order.turn);
      add_selections(c, sets[(first + i) % sets.size()], calls_.fork("sides").fork(order.call_turn),
                     rng, chosen != nullptr ? chosen->sides : SideChoice::drawn);
      fit_sides(c, support);
      if (!has_selection(c) || !support.allows(c) || !invalid_arguments(c, INT32_MAX).empty())
        continue;
      draft.call = std::move(c);
      return true;
    }
    return false;
  }

  /// Returns the clause of the last option that was added.
  std::string_view add_options(Draft& draft, const Order& order, const Support& support) const {
    if (order.extras == Extras::none && order.call_template == nullptr) return {};
    if (draft.in) return "view.strides";
    Rng rng = calls_.fork("options").fork(order.call_turn);
    std::vector<std::string_view> clauses;
    if (order.extras == Extras::one_option && order.call_template == nullptr) {
      std::vector<Option> options(all_options().begin(), all_options().end());
      rng.shuffle(options);
      const auto added = std::find_if(options.begin(), options.end(), [&](const Option& option) {
        return add_option(draft, option, support, rng);
      });
      return added == options.end() ? "" : added->clause;
    }
    for (const Option& option : all_options()) {
      const Rng own(rng.word());
      const bool is_wanted =
          order.call_template != nullptr
              ? std::ranges::count(order.call_template->features, option.name) != 0
              : rng.chance(order.extras == Extras::many_dense ? option.dense_share
                                                              : option.strided_share);
      if (is_wanted && add_option(draft, option, support, own)) clauses.push_back(option.clause);
    }
    return clauses.empty() || rng.chance(0.5) ? "" : rng.pick(clauses);
  }

  std::string_view add_data(Case& c, const Order& order) const {
    const std::vector<DataKind> kinds = data_kinds(c);
    if (!order.surest_data) {
      const auto deck = weighted_deck(kinds, [](const DataKind& kind) { return kind.weight; });
      const DataKind& kind = kinds[rng_.fork("kinds").deal(deck, order.turn)];
      set_data(c, kind, rng_, order.turn);
      return kind.clause;
    }
    // One output has room for one set of needles, so each kind takes two turns.
    const std::size_t turns = kernel_.path == Path::whole && c.op ? 2 : 1;
    const std::size_t number = takes_the_next_data(c, order) ? *order.surest_data : 0;
    const DataKind& kind = kinds[number / turns % kinds.size()];
    set_surest_data(c, kind, rng_, order.turn, number % turns);
    return kind.clause;
  }

  const Kernel& kernel_;
  Rng calls_;
  Rng rng_;
};

}  // namespace

std::optional<ClauseCase> make_case(const Kernel& kernel, const Order& order, const Rng& calls,
                                    const Rng& rng) {
  return Maker(kernel, calls, rng).make(order);
}

bool takes_the_next_data(const Case& c, const Order& order) {
  return order.surest_data && order.proportions == Proportions::many_terms &&
         c.map == Map::identity &&
         c.correction != static_cast<double>(element_count(reduced_shape(c)));
}

std::vector<ClauseCase> with_each_kind_of_data(const Case& c, int rounds, const Rng& rng) {
  std::vector<ClauseCase> cases;
  const std::vector<DataKind> kinds = data_kinds(c);
  for (std::int64_t k = 0; k < std::ssize(kinds); ++k) {
    const std::int64_t sets = std::max<std::int64_t>(std::ssize(kinds[k].needles), 1);
    const bool varies = kinds[k].hay.size() != 1 || !kinds[k].needles.empty();
    for (std::int64_t turn = 0;
         turn < (varies ? std::max<std::int64_t>(sets, std::int64_t{rounds} * kinds[k].weight) : 1);
         ++turn)
      set_data(cases.emplace_back(ClauseCase{kinds[k].clause, c}).call, kinds[k], rng.fork(k),
               turn);
  }
  return cases;
}

}  // namespace flipfold::conformance
