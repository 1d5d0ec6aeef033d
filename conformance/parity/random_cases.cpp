#include "parity/random_cases.hpp"

#include <algorithm>
#include <numeric>

#include "cases/memory.hpp"
#include "cases/values.hpp"
#include "oracle/expectation.hpp"

namespace flipfold::conformance {
namespace {

struct Scale {
  /// A case moves between this many bytes and about twice as many.
  std::int64_t least_traffic;
  /// The most that the extents which are drawn may multiply to. One more is fitted to the traffic.
  std::int64_t most_drawn_elements;
  /// Of an image with at most four channels, and of one with more.
  std::array<std::int64_t, 3> image_sides;
  std::array<std::int64_t, 3> feature_map_sides;
  std::array<std::int64_t, 5> vocabularies;
};

constexpr Scale large{
    140 << 20, 1 << 21, {32, 224, 513}, {7, 56, 129}, {10, 1000, 32000, 50257, 128256}};
constexpr Scale cached{256 << 10, 1 << 12, {28, 32, 65}, {3, 7, 14}, {10, 100, 1000, 4096, 32000}};

class Rng {
 public:
  explicit Rng(std::uint64_t seed) : seed_(seed) {}

  std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>(random_word(seed_, thrown_++) % count);
  }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

  template <std::size_t Count>
  std::int64_t one_of(const std::array<std::int64_t, Count>& choices) {
    return choices[below(Count)];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t thrown_ = 0;
};

/// Grows the dim `free`, whose extent is 1, until the case moves enough bytes.
void fit_to_traffic(Case& c, std::size_t free, const Scale& scale, Rng& rng) {
  const std::int64_t least_traffic = scale.least_traffic;
  const bool reduced = c.op && std::count(c.dims->begin(), c.dims->end(), free) != 0;
  const std::int64_t read = element_count(c.shape) * c.element.size;
  const std::int64_t written =
      reduced ? 0 : element_count(destination_shape(c)) * destination_element(c).size;
  c.shape[free] = 2 + (least_traffic + rng.below(least_traffic / 2)) / (read + written);
}

/// `order` has the dims, outermost first.
Index strides_in(const Index& order, const Index& shape) {
  Index strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t place = order.size(); place-- > 0;) {
    strides[order[place]] = stride;
    stride *= shape[order[place]];
  }
  return strides;
}

/// A reverse one time in three, and otherwise any operator but `prod`, on a type that it takes.
Case any_call(Rng& rng) {
  Case c;
  const bool reverses = rng.below(3) == 0;
  do {
    c.element = static_cast<DType>(rng.below(static_cast<int>(DType::opaque)));
    if (!reverses) c.op = static_cast<Op>(rng.below(original_operators));
  } while (c.op && (c.op == Op::prod || !is_valid_recipe(c)));
  return c;
}

void shuffle(Index& order, Rng& rng) {
  for (std::int64_t d = 1; d < std::ssize(order); ++d) std::swap(order[d], order[rng.below(d + 1)]);
}

/// Draws the extents and the dims.
void draw_shape(Case& c, std::int64_t rank, const Scale& scale, Rng& rng) {
  const std::int64_t free = rng.below(rank);
  do {
    c.shape.clear();
    for (std::int64_t d = 0; d < rank; ++d) {
      c.shape.push_back(d == free ? 1
                                  : rng.one_of({2, 3, 4, 5, 7, 8, 13, 16, 17, 31, 64, 97, 100, 251,
                                                256, 1021, 4096, 10007}));
    }
  } while (element_count(c.shape) > scale.most_drawn_elements);

  const std::int64_t set = 1 + rng.below((1 << rank) - 1);
  c.dims.emplace();
  for (std::int64_t d = 0; d < rank; ++d) {
    if ((set >> d & 1) != 0) c.dims->push_back(d);
  }
  fit_to_traffic(c, free, scale, rng);
}

Index row_major_order(const Case& c) {
  Index order(c.shape.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Case any_dense_array(const Scale& scale, Rng& rng) {
  Case c = any_call(rng);
  draw_shape(c, 1 + rng.below(6), scale, rng);
  Index order = row_major_order(c);
  switch (rng.below(3)) {
    case 0: return c;
    case 1: std::reverse(order.begin(), order.end()); break;
    default: shuffle(order, rng);
  }
  c.source.strides = strides_in(order, c.shape);
  if (!c.op) c.destination.strides = c.source.strides;
  return c;
}

/// In NHWC or NCHW, and one time in three cropped from larger ones.
Case images(const Scale& scale, Rng& rng) {
  Case c;
  c.element = rng.one_of({DType::u8, DType::f16, DType::f32});
  if (rng.below(2) == 0) c.op = rng.one_of({Op::sum, Op::mean, Op::max, Op::minmax, Op::argmax});
  const std::int64_t channels = rng.one_of({3, 3, 4, 21, 64});
  const std::int64_t side = rng.one_of(channels > 4 ? scale.feature_map_sides : scale.image_sides);
  const bool planar = rng.below(2) == 0;
  const std::int64_t y = planar ? 2 : 1;
  const std::int64_t x = y + 1;
  const std::int64_t channel = planar ? 1 : 3;
  c.shape = {1, side, side, side};
  c.shape[channel] = channels;
  c.dims = c.op ? rng.one_of<Index>({{channel}, {y, x}, {0, y, x}, {1, 2, 3}})
                : rng.one_of<Index>({{channel}, {y, x}, {x}, {y}});
  fit_to_traffic(c, 0, scale, rng);
  if (rng.below(3) == 0) {
    Index whole = c.shape;
    whole[y] = whole[x] = side + side / 7;
    c.source.strides = row_major_strides(whole);
  }
  return c;
}

Case logits(const Scale& scale, Rng& rng) {
  Case c;
  c.element = rng.one_of({DType::f16, DType::f16, DType::bf16});
  c.op = rng.one_of({Op::argmax, Op::max, Op::sum});
  c.shape = {1, rng.one_of(scale.vocabularies)};
  c.dims = {1};
  fit_to_traffic(c, 0, scale, rng);
  return c;
}

/// Half are images that are rotated, or go between NHWC and NCHW. The rest are any permutation.
Case copy_into_another_order(const Scale& scale, Rng& rng) {
  Case c;
  Index order;
  if (rng.below(2) == 0) {
    do c = images(scale, rng);
    while (c.op);
    const bool planar = c.shape[2] == c.shape[3];
    const bool rotates = rng.below(2) == 0;
    order = rotates ? (planar ? Index{0, 1, 3, 2} : Index{0, 2, 1, 3})
                    : (planar ? Index{0, 2, 3, 1} : Index{0, 3, 1, 2});
    c.dims = rotates ? Index{(planar ? 2 : 1) + rng.below(2)} : Index{};
  } else {
    c.element = static_cast<DType>(rng.below(static_cast<int>(DType::opaque)));
    draw_shape(c, 2 + rng.below(4), scale, rng);
    order = row_major_order(c);
    while (std::ranges::is_sorted(order)) shuffle(order, rng);
  }
  c.source.strides = strides_in(order, c.shape);
  return c;
}

/// On random data, `any` and `all` could stop at once. Here only the last element can decide.
void leave_undecided(Case& c) {
  if (!c.op || destination_element(c).dtype != DType::boolean || results_of(c) != 1) return;
  const detail::Combine combine = detail::facts(detail::facts(*c.op).combine).on_booleans;
  if (detail::facts(combine).method != detail::Method::comparison) return;
  const bool zero_decides = detail::facts(combine).finds_minimum;
  c.data = {zero_decides ? "1" : "0"};
  c.plants = {{element_count(c.shape) - 1, zero_decides ? "0" : "1"}};
}

}  // namespace

std::vector<std::string> random_case_lines(std::int64_t count, std::uint64_t seed,
                                           const RandomKind& wanted) {
  const Scale& scale = wanted.cached ? cached : large;
  std::vector<std::string> lines;
  for (std::int64_t n = 0; n < count; ++n) {
    Rng rng(random_word(seed, n));
    const std::int64_t kind = rng.below(20);
    Case c = wanted.turning ? copy_into_another_order(scale, rng)
             : kind == 0    ? logits(scale, rng)
             : kind < 4     ? images(scale, rng)
                            : any_dense_array(scale, rng);
    leave_undecided(c);
    if (wanted.cached) c.threads = 1;
    lines.push_back(to_string(c));
  }
  return lines;
}

}  // namespace flipfold::conformance
