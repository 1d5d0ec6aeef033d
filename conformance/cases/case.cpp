#include "cases/case.hpp"

#include <algorithm>

#include "cases/values.hpp"

namespace flipfold::conformance {
namespace {

template <class Options>
Options common_options(const Case& c) {
  Options options;
  if (c.dims) options.dims = Dims(IndexList(*c.dims));
  options.items_per_thread = c.items_per_thread;
  options.block_size = c.block_size;
  options.threads = c.threads;
  return options;
}

}  // namespace

ReverseOptions reverse_options(const Case& c) {
  auto options = common_options<ReverseOptions>(c);
  options.range = c.range;
  return options;
}

ReduceOptions reduce_options(const Case& c) {
  auto options = common_options<ReduceOptions>(c);
  options.keepdims = c.keepdims;
  options.map = c.map;
  options.init = c.init;
  options.dtype = c.dtype;
  options.exact = c.exact;
  options.correction = c.correction;
  options.skip_nan = c.skip_nan;
  options.batch_invariant = c.batch_invariant;
  return options;
}

Case side_as_source(const Case& c, std::optional<Side> Case::* side) {
  const Side& given = (c.*side).value();
  Case alone;
  alone.element = side == &Case::where ? Element(DType::boolean) : c.element;
  alone.shape = given.shape.value_or(c.shape);
  alone.source = given.placement;
  alone.data = given.data;
  alone.run = given.run;
  alone.values = given.values;
  alone.seed = c.seed + (side == &Case::where ? 1 : 2);
  return alone;
}

std::int64_t offset_count(const Case& c) {
  std::int64_t count = 0;
  for (const Cut& cut : c.segments) count += cut.count;
  return count;
}

Index segment_offsets(const Case& c) {
  Index offsets;
  offsets.reserve(static_cast<std::size_t>(offset_count(c)));
  for (const Cut& cut : c.segments) {
    const std::int64_t start = offsets.empty() ? 0 : offsets.back();
    const auto even = [&](std::int64_t i) {
      __extension__ using Wide = __int128;
      return static_cast<std::int64_t>(start + (Wide{cut.stop} - start) * i / cut.count);
    };
    for (std::int64_t i = 1; i < cut.count; ++i) {
      std::int64_t offset = even(i);
      if (cut.is_uneven && cut.stop > start) {
        const auto room = static_cast<std::uint64_t>(even(i + 1) - offset) + 1;
        offset += static_cast<std::int64_t>(random_word(c.seed + 3, offsets.size()) % room);
      }
      offsets.push_back(offset);
    }
    offsets.push_back(cut.stop);
  }
  return offsets;
}

Element destination_element(const Case& c) {
  if (c.out_type) return *c.out_type;
  if (c.dtype) return *c.dtype;
  if (gives_u64(c.user)) return DType::u64;
  if (!c.op || c.element.dtype == DType::opaque) return c.element;
  return result_type(*c.op, c.element.dtype);
}

Index destination_shape(const Case& c) {
  if (c.out_shape) return *c.out_shape;
  if (!c.op) return c.shape;
  const std::vector<bool> reduced = named_dims(c);
  Index shape;
  for (std::size_t d = 0; d < c.shape.size(); ++d) {
    if (reduced[d] && !c.segments.empty()) {
      shape.push_back(offset_count(c) - 1);
    } else if (!reduced[d] || c.keepdims) {
      shape.push_back(reduced[d] ? 1 : c.shape[d]);
    }
  }
  if (results_of(c) > 1) shape.push_back(results_of(c));
  return shape;
}

int results_of(const Case& c) { return c.op ? detail::results_of(*c.op) : 1; }

std::vector<bool> named_dims(const Case& c) {
  const std::int64_t rank = std::ssize(c.shape);
  std::vector<bool> named(c.shape.size(), !c.dims);
  if (!c.dims) return named;
  for (const std::int64_t dim : *c.dims) {
    if (-rank <= dim && dim < rank) named[dim < 0 ? dim + rank : dim] = true;
  }
  return named;
}

Index reduced_shape(const Case& c) {
  const std::vector<bool> named = named_dims(c);
  Index shape;
  for (std::size_t d = 0; d < named.size(); ++d) {
    if (named[d]) shape.push_back(c.shape[d]);
  }
  return shape;
}

Path path_of(const Case& c) {
  std::vector<bool> groups = named_dims(c);
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  if (groups.empty() || groups == std::vector{true}) return Path::whole;
  if (groups.size() != 2) return Path::general;
  return groups[0] ? Path::columns : Path::rows;
}

std::int64_t element_count(const Index& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) count = INT64_MAX;
  }
  return count;
}

}  // namespace flipfold::conformance
