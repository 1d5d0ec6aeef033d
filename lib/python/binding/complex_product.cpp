#include "complex_product.hpp"

namespace flipfold::python {
namespace {

// clang-format off
#define DEFINE_PRODUCT(Name, Real)                                            \
  FLIPFOLD_COMMUTATIVE_REDUCTION(Name,                                        \
    struct Number { Real re, im; };                                           \
    Number combine(Number a, Number b) {                                      \
      Number product = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; \
      return product;                                                         \
    })
// clang-format on

DEFINE_PRODUCT(Product64, float);
DEFINE_PRODUCT(Product128, double);

template <class Product>
void multiply(const AnyView& destination, const AnyView& source, const ReduceOptions& options) {
  using Number = typename Product::Number;
  const auto as_numbers = [](const AnyView& view) {
    const Layout& layout = view.layout();
    return View<Number>(
        view.address(),
        Layout::from_byte_strides(Element::of<Number>(), layout.shape(), layout.byte_strides()));
  };
  reduce(Product{}, as_numbers(destination), as_numbers(source),
         {.dims = options.dims,
          .keepdims = options.keepdims,
          .init = Number{1, 0},
          .items_per_thread = options.items_per_thread,
          .block_size = options.block_size,
          .threads = options.threads,
          .queue = options.queue});
}

}  // namespace

bool is_complex_product(Op op, DType type, const ReduceOptions& options) {
  return op == Op::prod && is_complex(type) && options.map == Map::identity && !options.init &&
         options.dtype.value_or(type) == type && !options.exact && !options.correction &&
         !options.skip_nan && !options.where && !options.weights && !options.segments &&
         !options.indices;
}

void multiply_complex(const AnyView& destination, const AnyView& source,
                      const ReduceOptions& options) {
  if (destination.dtype() != source.dtype())
    throw InvalidArgument("destination must have the source's type, for a complex product");
  (source.dtype() == DType::c64 ? multiply<Product64> : multiply<Product128>)(destination, source,
                                                                              options);
}

}  // namespace flipfold::python
