#include "partial_sums.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "options.hpp"

namespace flipfold::python {
namespace {

using Places = std::optional<std::pair<std::int64_t, std::int64_t>>;
using Limbs = nb::ndarray<const std::int64_t, nb::c_contig, nb::device::cpu>;

std::optional<Range> range_of(const Places& places) {
  return places ? std::optional(Range(places->first, places->second)) : std::nullopt;
}

/// A flat NumPy array that keeps `owner` alive.
template <class T, class Owner>
nb::object flat_array(Owner owner, std::size_t size) {
  auto* const kept = new Owner(std::move(owner));
  const nb::capsule capsule(kept, [](void* one) noexcept { delete static_cast<Owner*>(one); });
  return nb::ndarray<nb::numpy, T>(kept->data(), {size}, capsule).cast();
}

/// Calls `add(source, options)` as any other reduction is called.
PartialSum with_array(nb::handle x, nb::handle axis, nb::handle keepdims, const nb::dict& given,
                      nb::handle library, const auto& add) {
  const Source source(x, library, Use::numbers);
  ReduceOptions options = reduce_keywords(axis, keepdims, given).options;
  options.queue = source.queue();
  return source.run(0, [&] { return add(source.view(), options); });
}

PartialSum of_array(nb::handle x, nb::handle axis, nb::handle keepdims, const nb::dict& given,
                    nb::handle library) {
  return with_array(x, axis, keepdims, given, library,
                    [](const AnyView& terms, const ReduceOptions& options) {
                      return partial_sum(terms, options);
                    });
}

PartialSum added(PartialSum sum, nb::handle x, nb::handle axis, nb::handle keepdims,
                 const nb::dict& given, nb::handle library) {
  return with_array(x, axis, keepdims, given, library,
                    [&](const AnyView& terms, const ReduceOptions& options) {
                      sum.add(terms, options);
                      return sum;
                    });
}

nb::tuple shape_of(const PartialSum& sum) {
  nb::list shape;
  for (const std::int64_t extent : sum.shape()) shape.append(extent);
  return nb::tuple(shape);
}

/// As bytes, since NumPy lacks one of the types.
nb::object rounded(const PartialSum& sum, bool divides) {
  AnyArray result = divides ? sum.mean() : sum.value();
  const auto bytes = static_cast<std::size_t>(result.size() * size_of(result.dtype()));
  return flat_array<std::uint8_t>(std::move(result), bytes);
}

nb::object limbs_of(const PartialSum& sum, const Places& places) {
  std::vector<std::int64_t> limbs = sum.limbs(range_of(places));
  const std::size_t size = limbs.size();
  return flat_array<std::int64_t>(std::move(limbs), size);
}

}  // namespace

void bind_partial_sums(nb::module_& module) {
  const auto any = nb::arg().none();
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::class_<PartialSum>(module, "PartialSum")
      .def("__init__",
           [](PartialSum* sum, nb::handle dtype, nb::handle shape) {
             new (sum) PartialSum(dtype_named(dtype), shape_named(shape));
           })
      .def_prop_ro("dtype", [](const PartialSum& sum) { return long_name(sum.dtype()); })
      .def_prop_ro("shape", shape_of)
      .def("added", added, any, any, any, nb::arg(), any)
      .def(
          "merged", [](const PartialSum& a, const PartialSum& b) { return a + b; }, without_gil)
      .def("rounded", rounded)
      .def("to_bytes",
           [](const PartialSum& sum) {
             const std::vector<std::byte> bytes = sum.to_bytes();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("limbs", limbs_of, any)
      .def(
          "with_limbs",
          [](const PartialSum& sum, const Limbs& limbs, const Places& places) {
            return sum.with_limbs({limbs.data(), limbs.size()}, range_of(places));
          },
          nb::arg(), any)
      .def("places_in_use", [](const PartialSum& sum) {
        const Range used = sum.places_in_use();
        return std::pair(used.start, used.stop);
      });
  module.def("partial_sum", of_array, any, any, any, nb::arg(), any);
  module.def("partial_sum_from_bytes", [](const nb::bytes& bytes) {
    return PartialSum::from_bytes({static_cast<const std::byte*>(bytes.data()), bytes.size()});
  });
}

}  // namespace flipfold::python
