#include "targets/ceiling/traffic.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace flipfold::conformance {
namespace {

constexpr std::int64_t line = 64;

/// Joins dims into one run, smallest stride first, while no gap could hold a whole line. Each run
/// is then counted as if it started on a line.
std::int64_t touched_bytes(const Place& place) {
  if (element_count(place.shape) == 0) return 0;
  std::vector<std::pair<std::int64_t, std::int64_t>> dims;
  for (std::size_t d = 0; d < place.shape.size(); ++d) {
    if (place.shape[d] > 1) {
      dims.emplace_back(std::abs(place.strides[d]) * place.element.size, place.shape[d]);
    }
  }
  std::sort(dims.begin(), dims.end());
  std::int64_t run = place.element.size;
  std::int64_t runs = 1;
  for (const auto& [stride, extent] : dims) {
    if (runs == 1 && stride - run < line) {
      run += stride * (extent - 1);
    } else {
      runs *= extent;
    }
  }
  return runs == 1 ? run : runs * ((run + line - 1) / line * line);
}

}  // namespace

Traffic traffic_of(const Case& c, const Memory& memory) {
  if (c.form != Form::in_place) {
    const auto bytes = [](const std::optional<Place>& place) {
      return place ? touched_bytes(*place) : 0;
    };
    return {touched_bytes(memory.source) + bytes(memory.where) + bytes(memory.weights) +
                bytes(memory.segments),
            touched_bytes(memory.destination) + bytes(memory.indices), false};
  }
  Place moved = memory.source;
  if (c.range) {
    const std::int64_t dim = c.dims.value_or(Index{0}).front();
    moved.shape[dim < 0 ? dim + std::ssize(c.shape) : dim] = c.range->stop - c.range->start;
  }
  return {touched_bytes(moved), touched_bytes(moved), true};
}

}  // namespace flipfold::conformance
