#include "cases/case.hpp"

#include <algorithm>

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
  return options;
}

Element destination_element(const Case& c) {
  if (c.out_type) return *c.out_type;
  if (c.dtype) return *c.dtype;
  if (c.user == UserOperator::paired) return DType::u64;
  if (!c.op || c.element.dtype == DType::opaque) return c.element;
  return result_type(*c.op, c.element.dtype);
}

Index destination_shape(const Case& c) {
  if (c.out_shape) return *c.out_shape;
  if (!c.op) return c.shape;
  const auto rank = std::ssize(c.shape);
  Index shape;
  for (std::int64_t d = 0; d < rank; ++d) {
    const bool reduced = !c.dims || std::any_of(c.dims->begin(), c.dims->end(), [&](auto dim) {
      return dim == d || dim == d - rank;
    });
    if (!reduced || c.keepdims) shape.push_back(reduced ? 1 : c.shape[d]);
  }
  if (c.op == Op::minmax) shape.push_back(2);
  return shape;
}

std::int64_t element_count(const Index& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) count = INT64_MAX;
  }
  return count;
}

}  // namespace flipfold::conformance
