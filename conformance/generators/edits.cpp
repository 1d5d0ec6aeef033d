#include "generators/edits.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "cases/memory.hpp"

namespace flipfold::conformance {

namespace {

/// Calls `edit(side, d)` for each side whose dim `d` is matched with `dim` of the source.
void for_each_side_dim(Case& c, std::size_t dim, const auto& edit) {
  for (const auto& [name, member] : sides) {
    std::optional<Side>& side = c.*member;
    const std::size_t rank = side ? side->shape.value_or(c.shape).size() : 0;
    if (dim + rank >= c.shape.size()) edit(side.value(), dim + rank - c.shape.size());
  }
}

std::vector<std::string> listed(const Memory& memory, const Place& place, bool exact) {
  std::vector<std::string> literals;
  place.for_each([&](std::int64_t /*position*/, std::int64_t byte) {
    literals.push_back(format_literal(memory.at(place, byte), place.element, exact));
  });
  return literals;
}

}  // namespace

Case with_plain_dims(Case c) {
  const std::int64_t rank = std::ssize(c.shape);
  if (!c.dims ||
      std::any_of(c.dims->begin(), c.dims->end(), [&](auto d) { return d < -rank || d >= rank; }))
    return c;
  for (std::int64_t& dim : *c.dims) dim = dim < 0 ? dim + rank : dim;
  std::sort(c.dims->begin(), c.dims->end());
  return c;
}

Case cropped(const Case& c, std::size_t dim, std::int64_t start, std::int64_t extent) {
  const std::int64_t inner = element_count({c.shape.begin() + dim + 1, c.shape.end()});
  // The new position of an old one, or -1.
  const auto moved = [&](std::int64_t position) {
    const std::int64_t index = position / inner % c.shape[dim] - start;
    return index < 0 || index >= extent
               ? -1
               : (position / inner / c.shape[dim] * extent + index) * inner + position % inner;
  };
  Case result = c;
  result.shape[dim] = extent;
  for_each_side_dim(result, dim, [&](Side& side, std::size_t d) {
    if (side.shape && (*side.shape)[d] == c.shape[dim]) (*side.shape)[d] = extent;
  });
  if (named_dims(c)[dim]) {
    for (Cut& cut : result.segments) {
      cut.stop = std::clamp<std::int64_t>(cut.stop, start, start + extent) - start;
      cut.count = std::min(cut.count, extent + 1);
    }
  }
  result.plants.clear();
  for (const Plant& plant : c.plants) {
    const std::int64_t count = element_count(result.shape);
    const std::int64_t position = plant.step == 0 ? moved(plant.position)
                                  : count == 0    ? -1
                                                  : plant.position % count;
    if (position >= 0) result.plants.push_back({position, plant.literal, plant.step});
  }
  if (c.run == 1 && !c.data.empty() && std::ssize(c.data) == element_count(c.shape)) {
    result.data.clear();
    for (std::size_t i = 0; i < c.data.size(); ++i) {
      if (moved(static_cast<std::int64_t>(i)) >= 0) result.data.push_back(c.data[i]);
    }
  }
  if (c.range &&
      with_plain_dims(c).dims.value_or(Index{0}) == Index{static_cast<std::int64_t>(dim)}) {
    result.range = Range(std::clamp<std::int64_t>(c.range->start - start, 0, extent),
                         std::clamp<std::int64_t>(c.range->stop - start, 0, extent));
  }
  return result;
}

Case without_dim(const Case& c, std::size_t dim) {
  Case result = c;
  for_each_side_dim(result, dim, [](Side& side, std::size_t d) {
    for (std::optional<Index>* const list : {&side.shape, &side.placement.strides}) {
      if (*list) (*list)->erase((*list)->begin() + d);
    }
  });
  result.shape.erase(result.shape.begin() + dim);
  if (c.source.strides) result.source.strides->erase(result.source.strides->begin() + dim);
  const std::int64_t rank = std::ssize(c.shape);
  const auto gone = static_cast<std::int64_t>(dim);
  if (c.dims) {
    std::erase_if(*result.dims, [&](std::int64_t d) { return d == gone || d == gone - rank; });
    for (std::int64_t& d : *result.dims) d += d > gone ? -1 : d < gone - rank ? 1 : 0;
  }
  if (c.destination.strides && destination_shape(result).size() < c.destination.strides->size()) {
    // It had extent 1 there too, and any dim of that extent between the same others will do.
    const Index before = destination_shape(c);
    const Index now = destination_shape(result);
    const auto at = std::mismatch(now.begin(), now.end(), before.begin()).first - now.begin();
    result.destination.strides->erase(result.destination.strides->begin() + at);
  }
  return result;
}

Case with_leading_dim(Case c) {
  const std::size_t out_rank = destination_shape(c).size();
  for (const auto& [name, member] : sides) {
    std::optional<Side>& side = c.*member;
    if (side && !side->shape && side->placement.strides) side->shape = c.shape;
  }
  c.shape.insert(c.shape.begin(), 1);
  if (c.dims) {
    for (std::int64_t& dim : *c.dims) dim += dim >= 0 ? 1 : 0;
  }
  if (c.source.strides) c.source.strides->insert(c.source.strides->begin(), 1);
  if (c.destination.strides && destination_shape(c).size() > out_rank)
    c.destination.strides->insert(c.destination.strides->begin(), 1);
  return c;
}

Case merged(const Case& c, std::size_t dim) {
  Case result = c;
  result.source.strides.reset();
  result.destination.strides.reset();
  for (const auto& [name, member] : sides) {
    if (std::optional<Side>& side = result.*member) *side = {side->data, side->run, side->values};
  }
  result.shape[dim + 1] *= result.shape[dim];
  return without_dim(result, dim);
}

Index compacted(const Index& strides, const Index& shape, std::int64_t step, std::int64_t padding) {
  std::vector<std::size_t> order(strides.size());
  std::iota(order.begin(), order.end(), 0);
  // Of equal strides, the later dim is the inner one.
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::pair(std::abs(strides[a]), b) < std::pair(std::abs(strides[b]), a);
  });
  Index result(strides.size());
  for (const std::size_t d : order) {
    if (strides[d] == 0) continue;
    result[d] = strides[d] < 0 ? -step : step;
    step = step * std::max<std::int64_t>(shape[d], 1) + padding;
  }
  return result;
}

Case with_plants_of(const Case& c, std::int64_t output) {
  const std::vector<bool> named = named_dims(c);
  const auto output_of = [&](std::int64_t position) {
    std::int64_t number = 0;
    for (std::int64_t d = std::ssize(c.shape) - 1, stride = 1; d >= 0; position /= c.shape[d--]) {
      if (named[d]) continue;
      number += position % c.shape[d] * stride;
      stride *= c.shape[d];
    }
    return number;
  };
  constexpr std::size_t most_plants = 64;
  const std::int64_t count = element_count(c.shape);
  Case result = c;
  result.plants.clear();
  for (const Plant& plant : c.plants) {
    const std::int64_t step = plant.step == 0 ? count : std::min(plant.step, count);
    for (std::int64_t at = plant.position; at < count && result.plants.size() < most_plants;
         at += step) {
      if (output_of(at) == output) result.plants.push_back({at, plant.literal});
    }
  }
  return result;
}

Case with_listed_data(Case c) {
  const Memory memory = make_memory(c);
  c.data = listed(memory, memory.source, !c.op);
  c.plants.clear();
  c.values = Values::random;
  c.run = 1;
  c.rows.reset();
  c.cancelling = false;
  c.masked.reset();
  for (const auto& [side, place] :
       {std::pair{&c.where, &memory.where}, {&c.weights, &memory.weights}}) {
    if (*side && *place)
      **side = {listed(memory, **place, false), 1, Values::random, (*side)->shape,
                (*side)->placement};
  }
  if (offset_count(c) <= 2 * element_count(c.shape) + 2) {
    const Index offsets = segment_offsets(c);
    c.segments.clear();
    for (const std::int64_t offset : offsets) c.segments.push_back({offset});
  }
  c.seed = 0;
  return c;
}

}  // namespace flipfold::conformance
