// The module flipfold._core: the calls, on NumPy's arrays and on tensors that others have exported.
#include <string_view>

#include "arrays.hpp"
#include "complex_product.hpp"
#include "numpy_arrays.hpp"
#include "options.hpp"
#include "partial_sums.hpp"

namespace flipfold::python {
namespace {

/// Makes a call in the form that suits it: into `out`, into an array from the source's library, or
/// into one of ours.
nb::object produce(const Source& source, nb::handle out, Use use, const auto& result_layout,
                   const auto& into, const auto& allocating) {
  const nb::object destination =
      !out && source.allocates() ? source.empty(result_layout()) : nb::borrow(out);
  if (!destination) {
    AnyArray result = source.run(0, allocating);
    source.finish();
    return source.adopt(std::move(result));
  }
  const AnyView view = view_of("out", destination, use, Access::write);
  source.run(view.size(), [&] { into(view); });
  source.finish();
  return array_of(destination);
}

nb::object flip(nb::handle x, nb::handle axis, const nb::dict& given, nb::handle library) {
  const Source source(x, library, Use::bytes);
  Keywords<ReverseOptions> keywords = flip_keywords(axis, given);
  ReverseOptions& options = keywords.options;
  options.queue = source.queue();
  if (keywords.out) require_same_numpy_type(keywords.out, x);
  return produce(
      source, keywords.out, Use::bytes, [&] { return source.view().layout(); },
      [&](const AnyView& out) { reverse(out, source.view(), options); },
      [&] { return reversed(source.view(), options); });
}

/// With dims that the call will refuse, any shape will do.
Layout turned(const Layout& source, const Rot90Options& options) {
  Shape shape = source.shape();
  const int rank = shape.size();
  const auto extent = [&](std::int64_t dim) -> std::int64_t& {
    return shape[(dim % rank + rank) % rank];
  };
  if (options.turns % 2 != 0 && rank > 0)
    std::swap(extent(options.dims[0]), extent(options.dims[1]));
  return {source.element(), shape};
}

nb::object turn(nb::handle x, nb::handle k, nb::handle axes, const nb::dict& given,
                nb::handle library) {
  const Source source(x, library, Use::bytes);
  Keywords<Rot90Options> keywords = rot90_keywords(k, axes, given);
  Rot90Options& options = keywords.options;
  options.queue = source.queue();
  if (keywords.out) require_same_numpy_type(keywords.out, x);
  return produce(
      source, keywords.out, Use::bytes, [&] { return turned(source.view().layout(), options); },
      [&](const AnyView& out) { rot90(out, source.view(), options); },
      [&] { return rot90(source.view(), options); });
}

nb::object values(Op op, const Source& source, nb::handle out, const ReduceOptions& options) {
  const AnyView& x = source.view();
  if (!is_complex_product(op, x.dtype(), options)) {
    return produce(
        source, out, Use::numbers, [&] { return result_layout(op, x.layout(), options); },
        [&](const AnyView& to) { reduce(op, to, x, options); },
        [&] { return reduce(op, x, options); });
  }
  Layout layout = result_layout(Op::sum, x.layout(), options);
  return produce(
      source, out, Use::numbers, [&] { return layout; },
      [&](const AnyView& to) { multiply_complex(to, x, options); },
      [&] {
        AnyArray result = source.device().allocate(layout.element(), layout.shape());
        multiply_complex(result.view(), x, options);
        return result;
      });
}

nb::object values_and_indices(Op op, const Source& source, nb::handle out, ReduceOptions& options) {
  const Layout layout(DType::i64, result_layout(op, source.view().layout(), options).shape());
  if (source.allocates()) {
    const nb::object indices = source.empty(layout);
    options.indices = view_of("indices", indices, Use::numbers, Access::write);
    return nb::make_tuple(values(op, source, out, options), array_of(indices));
  }
  AnyArray indices = source.device().allocate(DType::i64, layout.shape());
  options.indices = indices;
  const nb::object first = values(op, source, out, options);
  return nb::make_tuple(first, source.adopt(std::move(indices)));
}

Op op_named(std::string_view name) {
  const auto* const found =
      std::ranges::find(detail::operator_facts, name, &detail::OperatorFacts::name);
  if (found == detail::operator_facts.end()) throw InvalidArgument("op is not an operator");
  return static_cast<Op>(found - detail::operator_facts.begin());
}

nb::object fold(const char* name, nb::handle x, nb::handle axis, nb::handle keepdims,
                const nb::dict& given, nb::handle library) {
  const Op op = op_named(name);
  const Source source(x, library, Use::numbers);
  Keywords<ReduceOptions> keywords = reduce_keywords(axis, keepdims, given);
  ReduceOptions& options = keywords.options;
  options.queue = source.queue();
  if (keywords.indices.is(Py_True)) return values_and_indices(op, source, keywords.out, options);
  if (keywords.indices)
    options.indices = view_of("indices", keywords.indices, Use::numbers, Access::write);
  return values(op, source, keywords.out, options);
}

/// Leaves to `general` all but the commonest call, for which Python would take most of the time.
nb::object fold_or(nb::handle general, nb::handle name, nb::handle x, nb::handle axis,
                   nb::handle keepdims, const nb::dict& given) {
  if (nb::len(given) != 0 || !is_real_numpy_array(x))
    return general(name, x, axis, keepdims, given);
  return fold(nb::cast<const char*>(name), x, axis, keepdims, given, nb::none());
}

/// A message starts with the argument at fault. Python's name for it goes before that.
void raise_refusal(const char* text) {
  const std::string_view message = text;
  const auto is_about = [&](std::string_view start) { return message.starts_with(start); };
  const std::string_view rest = message.substr(std::min(message.find(' '), message.size()));
  const bool is_of_type = is_about("type ") || is_about("dtype ") ||
                          rest.starts_with(" type is ") || rest.starts_with(" has type ");
  const char* const name = is_about("dims ")          ? "axis: "
                           : is_about("destination ") ? "out: "
                           : is_about("source ")      ? "x: "
                                                      : "";
  PyErr_Format(is_of_type ? PyExc_TypeError : PyExc_ValueError, "%s%s", name, text);
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InvalidArgument& error) {
    raise_refusal(error.what());
  } catch (const Unsupported& error) {
    raise_refusal(error.what());
  } catch (const OutOfMemory& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  }
}

}  // namespace
}  // namespace flipfold::python

NB_MODULE(_core, module) {           // NOLINT(performance-unnecessary-value-param)
  using namespace flipfold::python;  // NOLINT(google-build-using-namespace)
  import_numpy();
  nb::register_exception_translator(translate);

  const auto any = nb::arg().none();
  nb::class_<Tensor>(module, "Tensor").def(nb::init<const char*, nb::object, nb::handle, bool>());
  module.def("flip", flip, any, any, nb::arg(), any);
  module.def("rot90", turn, any, any, any, nb::arg(), any);
  module.def("reduce", fold, nb::arg(), any, any, any, nb::arg(), any);
  module.def("reduce_or", fold_or, any, any, any, any, any, nb::arg());
  bind_partial_sums(module);
}
