#include "selected_fold.hpp"

#include <cmath>

namespace flipfold::drawn {

using enum Fault;

Word SelectedFold::value(const Terms& terms, std::int64_t inits) const {
  if (right.compares()) return extreme(terms.values);
  if (terms.values.empty() && !init && right.op == Op::sum) return 0;
  Word sum = total_of_terms(terms);
  for (std::int64_t i = 0; init && i < inits; ++i) sum = total(std::array{sum, *init});
  return right.op == Op::mean ? as_word(as_real(sum) / divisor(terms)) : sum;
}

std::int64_t SelectedFold::position(const Terms& terms) const {
  if (terms.values.empty()) return draw.is(position_zero) ? 0 : -1;
  const std::size_t index = winner(terms.values, true);
  // The first term ties with the winner, whether it is selected or stands for one left out.
  if (draw.is(identity_fill) && terms.values[index] == right.worst()) return 0;
  return terms.positions.empty() || draw.is(selected_position) ? as_signed(index)
                                                               : terms.positions[index];
}

std::size_t SelectedFold::winner(Values values, bool for_position) const {
  const Fault fault = for_position ? draw.fault : none;
  std::size_t index = 0;
  std::int64_t best = INT64_MIN;
  for (std::size_t i = 0; i < values.size(); ++i) {
    Word key = values[i];
    if (fault == pair_nan && std::isnan(as_real(key))) continue;
    if (fault == pair_zeros && as_real(key) == 0) key = 0;
    right.to_keys(&key, 1);
    if (as_signed(key) > best || (fault == pair_tie && as_signed(key) == best)) {
      best = as_signed(key);
      index = i;
    }
  }
  return index;
}

Word SelectedFold::extreme(Values values) const {
  if (values.empty()) return init.value_or(draw.is(seed_returned) ? right.worst() : as_word(NAN));
  const Word best = values[winner(values, false)];
  const std::array both{best, init.value_or(best)};
  return both[winner(both, false)];
}

Word SelectedFold::total(Values values) const {
  // A tree keeps a sum of doubles within its bound.
  if (const std::size_t half = values.size() / 2; half > 128) {
    return total(std::array{total(values.first(half)), total(values.subspan(half))});
  }
  Total sum{right.identity(), 0};
  with_combiner(right.combine, [&](auto combine) {
    for (const Word word : values) combine(sum, {word, 0});
  });
  return sum.value;
}

Word SelectedFold::total_of_terms(const Terms& terms) const {
  if (!weighted && !draw.is(nan_partial_dropped)) return total(terms.values);
  std::vector<Word> products = terms.values;
  for (std::size_t i = 0; i < terms.weights.size(); ++i) {
    products[i] = product(products[i], terms.weights[i]);
  }
  if (!draw.is(nan_partial_dropped)) return total(products);

  std::vector<Word> partials;
  Values rest = products;
  for (const Values block : terms.blocks) {
    const Word partial = total(rest.first(block.size()));
    if (!std::isnan(as_real(partial))) partials.push_back(partial);
    rest = rest.subspan(block.size());
  }
  return total(partials);
}

Word SelectedFold::product(Word term, Word weight) const {
  const Word wide = right.real
                        ? as_word(Accumulator::of(right.type)(as_real(term) * as_real(weight)))
                        : term * weight;
  return draw.is(narrow_weighted) ? right.in_input_type(wide) : wide;
}

double SelectedFold::divisor(const Terms& terms) const {
  if (!weighted) return terms.count;
  // Adding +0 gives a total of 0 that sign.
  double sum = as_real(total(terms.weights)) + 0.0;
  if (draw.is(by_all_weights)) sum += as_real(total(terms.weights_left_out));
  return draw.is(narrow_weight_total) ? as_real(right.in_input_type(as_word(sum))) : sum;
}

}  // namespace flipfold::drawn
