#include "options.hpp"

#include <string_view>

namespace flipfold::python {
namespace {

[[noreturn]] void refuse_type(std::string_view name, nb::handle value, const char* wanted) {
  PyErr_Clear();
  throw_type_error(std::string(name) + " is of type " + nb::inst_name(value).c_str() +
                   ", but must be " + wanted);
}

bool is_integer(nb::handle value) {
  return PyIndex_Check(value.ptr()) && !PyBool_Check(value.ptr());
}

/// One that is past 64 bits becomes the nearest that is not, which the library then refuses.
std::int64_t integer(std::string_view name, nb::handle value, const char* wanted = "an integer") {
  if (!is_integer(value)) refuse_type(name, value, wanted);
  const Py_ssize_t number = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (number == -1 && PyErr_Occurred() != nullptr) refuse_type(name, value, wanted);
  return number;
}

IndexList integers(std::string_view name, nb::handle value, const char* wanted) {
  if (!PyTuple_Check(value.ptr()) && !PyList_Check(value.ptr()))
    return {integer(name, value, wanted)};
  IndexList list;
  for (const nb::handle one : nb::tuple(value)) list.push_back(integer(name, one, wanted));
  return list;
}

IndexList pair(std::string_view name, nb::handle value) {
  IndexList list = integers(name, value, "two integers");
  if (list.size() != 2)
    throw InvalidArgument(std::string(name) + " is " + to_string(list) +
                          ", but must be two integers");
  return list;
}

Dims dims_of(nb::handle axis) {
  return axis.is_none() ? Dims::all()
                        : Dims(integers("axis", axis, "an integer, a tuple of them or None"));
}

bool truth(nb::handle value) { return static_cast<bool>(nb::bool_(value)); }

double real(std::string_view name, nb::handle value) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (PyErr_Occurred() != nullptr) refuse_type(name, value, "a real number");
  return number;
}

Scalar scalar(nb::handle value) {
  if (std::int64_t number = 0; nb::try_cast(value, number, false)) return number;
  if (std::uint64_t number = 0; nb::try_cast(value, number, false)) return number;
  const Py_complex number = PyComplex_AsCComplex(value.ptr());
  if (PyErr_Occurred() != nullptr) refuse_type("init", value, "a number in the range of a float");
  return number.imag == 0 ? Scalar(number.real) : Scalar(std::complex(number.real, number.imag));
}

Map map_named(nb::handle value) {
  const nb::str text(value);
  const auto* const found = std::ranges::find(detail::map_names, std::string_view(text.c_str()));
  if (found == detail::map_names.end()) {
    throw InvalidArgument(std::string("map is ") + nb::repr(value).c_str() +
                          ", but must be 'identity', 'abs', 'square' or 'nonzero'");
  }
  return static_cast<Map>(found - detail::map_names.begin());
}

/// Takes the keywords that every call has, and leaves the rest to `take_own`. None is as if absent.
template <class Options>
void read(Keywords<Options>& keywords, const nb::dict& given, const char* own_names,
          const auto& take_own) {
  Options& options = keywords.options;
  for (const auto [key, value] : given) {
    const nb::str text(key);
    const std::string_view name = text.c_str();
    if (value.is_none()) continue;
    if (name == "out") {
      keywords.out = value;
    } else if (name == "threads") {
      options.threads = integer(name, value);
    } else if (name == "items_per_thread") {
      options.items_per_thread = integer(name, value);
    } else if (name == "block_size") {
      options.block_size = integer(name, value);
    } else if (!take_own(name, value)) {
      throw_type_error(nb::repr(key).c_str() +
                       std::string(" is not a keyword of this function, which has ") + own_names +
                       ", out, threads, items_per_thread and block_size");
    }
  }
}

}  // namespace

Shape shape_named(nb::handle shape) {
  return integers("shape", shape, "an integer or a tuple of them");
}

Keywords<ReverseOptions> flip_keywords(nb::handle axis, const nb::dict& given) {
  Keywords<ReverseOptions> keywords{{.dims = dims_of(axis)}};
  read(keywords, given, "axis, range", [&](std::string_view name, nb::handle value) {
    if (name != "range") return false;
    const IndexList ends = pair(name, value);
    keywords.options.range = Range(ends[0], ends[1]);
    return true;
  });
  return keywords;
}

Keywords<Rot90Options> rot90_keywords(nb::handle k, nb::handle axes, const nb::dict& given) {
  if (!is_integer(k)) refuse_type("k", k, "an integer");
  Keywords<Rot90Options> keywords{
      {.turns = integer("k", nb::int_(k).attr("__mod__")(4)), .dims = pair("axes", axes)}};
  read(keywords, given, "k, axes", [](std::string_view, nb::handle) { return false; });
  return keywords;
}

Keywords<ReduceOptions> reduce_keywords(nb::handle axis, nb::handle keepdims,
                                        const nb::dict& given) {
  Keywords<ReduceOptions> keywords{{.dims = dims_of(axis), .keepdims = truth(keepdims)}};
  ReduceOptions& options = keywords.options;
  const char* const names =
      "axis, keepdims, dtype, map, init, exact, correction, skip_nan, where, weights, segments, "
      "indices, batch_invariant";
  read(keywords, given, names, [&](std::string_view name, nb::handle value) {
    const auto input = [&](const char* option) {
      return view_of(option, value, Use::numbers, Access::read);
    };
    if (name == "dtype") {
      options.dtype = dtype_named(value);
    } else if (name == "map") {
      options.map = map_named(value);
    } else if (name == "init") {
      options.init = scalar(value);
    } else if (name == "exact") {
      options.exact = truth(value);
    } else if (name == "correction") {
      options.correction = real(name, value);
    } else if (name == "skip_nan") {
      options.skip_nan = truth(value);
    } else if (name == "batch_invariant") {
      options.batch_invariant = truth(value);
    } else if (name == "where") {
      options.where = input("where");
    } else if (name == "weights") {
      options.weights = input("weights");
    } else if (name == "segments") {
      options.segments = input("segments");
    } else if (name == "indices") {
      if (!value.is(Py_False)) keywords.indices = value;
    } else {
      return false;
    }
    return true;
  });
  return keywords;
}

}  // namespace flipfold::python
