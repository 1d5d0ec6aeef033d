#include "fold.hpp"

#include <algorithm>

namespace flipfold::drawn {
namespace {

template <class Combiner>
Total fold_in_order(Total total, const Word* words, Stretch stretch, Combiner combine) {
  for (std::int64_t i = stretch.first; i < stretch.last; ++i) combine(total, {*words++, i});
  return total;
}

/// Four totals hide an addition's latency.
template <class Combiner>
Total fold_in_lanes(Total total, const Word* words, std::int64_t count, Combiner combine) {
  std::int64_t i = 0;
  if (count >= 8) {
    Total b{words[0], 0};
    Total c{words[1], 0};
    Total d{words[2], 0};
    for (i = 3; i + 4 <= count; i += 4) {
      combine(total, {words[i], 0});
      combine(b, {words[i + 1], 0});
      combine(c, {words[i + 2], 0});
      combine(d, {words[i + 3], 0});
    }
    combine(total, b);
    combine(c, d);
    combine(total, c);
  }
  return fold_in_order(total, words + i, {i, count}, combine);
}

}  // namespace

template <class Visit>
void Folder::with_either_combiner(bool faulty, const Visit& visit) const {
  if (faulty) {
    visit([this](Total& total, Total later) { faulty_.combine(total, later); });
  } else {
    with_combiner(right_.combine, visit);
  }
}

void Folder::fold(const Run& outputs, Stretch stretch, Totals& totals) {
  const std::int64_t terms = stretch.last - stretch.first;
  if (terms <= batch || faulty_.draw.is(Fault::serial_sum)) {
    std::fill_n(totals.begin(), outputs.count, Total{right_.identity(), stretch.first});
    for (std::int64_t first = stretch.first; first < stretch.last; first += batch) {
      accumulate(outputs, {first, std::min(stretch.last, first + batch), stretch.faulty}, totals);
    }
    return;
  }
  // A tree of batches keeps a sum of doubles within its bound.
  const std::int64_t middle = stretch.first + divide_up(terms, 2 * batch) * batch;
  Totals later;
  fold(outputs, {stretch.first, middle, stretch.faulty}, totals);
  fold(outputs, {middle, stretch.last, stretch.faulty}, later);
  join(totals, later, outputs.count, stretch.faulty);
}

void Folder::join(Totals& totals, const Totals& later, std::int64_t count, bool faulty) const {
  with_either_combiner(faulty, [&](auto combine) {
    for (std::int64_t j = 0; j < count; ++j) combine(totals[j], later[j]);
  });
}

void Folder::accumulate(const Run& outputs, Stretch stretch, Totals& totals) {
  const Run terms =
      plan_.terms.run(stretch.first, stretch.last - stretch.first, &Dim::in, term_offsets_);
  const std::int64_t count = outputs.count;
  const bool across = plan_.goes_across(count, terms.count);
  const bool in_order = stretch.faulty || right_.combine == Combine::first_greatest;
  with_either_combiner(stretch.faulty, [&](auto combine) {
    for (std::int64_t i = 0; across && i < terms.count; ++i) {
      const std::int64_t position = stretch.first + i;
      load_terms(plan_.source(terms[i], outputs, source_offsets_), stretch.faulty, position, 0);
      Total* total = totals.data();
      const Word* const end = words_.data() + count;
#pragma GCC unroll 4
      for (const Word* word = words_.data(); word != end; ++word)
        combine(*total++, {*word, position});
    }
    for (std::int64_t j = 0; !across && j < count; ++j) {
      load_terms(plan_.source(outputs[j], terms, source_offsets_), stretch.faulty, stretch.first,
                 1);
      totals[j] = in_order ? fold_in_order(totals[j], words_.data(), stretch, combine)
                           : fold_in_lanes(totals[j], words_.data(), terms.count, combine);
    }
  });
}

void Folder::load_terms(Places places, bool faulty, std::int64_t first, std::int64_t step) {
  load(right_.type, places, words_.data());
  for (std::int64_t i = 0; faulty && i < places.count; ++i) {
    words_[i] = faulty_.loaded(words_[i], places[i], first + i * step);
  }
  right_.convert(words_.data(), places.count);
  if (!faulty || !faulty_.draw.is(Fault::map_skipped))
    right_.apply_map(words_.data(), places.count);
  right_.to_keys(words_.data(), places.count);
}

}  // namespace flipfold::drawn
