// PartialSum, as a value that is never changed. `_partial_sums.py` makes Python's class of it.
#pragma once

#include "arrays.hpp"

namespace flipfold::python {

void bind_partial_sums(nb::module_& module);

}  // namespace flipfold::python
