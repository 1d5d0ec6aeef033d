// A call's keywords, as the C++ API's options.
#pragma once

#include "arrays.hpp"

namespace flipfold::python {

/// The keywords, with those that are not options of the C++ call set apart.
template <class Options>
struct Keywords {
  Options options;
  nb::handle out = {};
  nb::handle indices = {};  ///< An array, or True to have one made.
};

/// An integer, or a tuple of them.
Shape shape_named(nb::handle shape);

Keywords<ReverseOptions> flip_keywords(nb::handle axis, const nb::dict& given);
Keywords<Rot90Options> rot90_keywords(nb::handle k, nb::handle axes, const nb::dict& given);
Keywords<ReduceOptions> reduce_keywords(nb::handle axis, nb::handle keepdims,
                                        const nb::dict& given);

}  // namespace flipfold::python
