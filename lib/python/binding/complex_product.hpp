// The product of complex numbers. The array API standard has it and the spec does not, so it is a
// user's reduction.
#pragma once

#include "flipfold/flipfold.hpp"

namespace flipfold::python {

/// Whether the call is one, with no option that it lacks.
bool is_complex_product(Op op, DType type, const ReduceOptions& options);

void multiply_complex(const AnyView& destination, const AnyView& source,
                      const ReduceOptions& options);

}  // namespace flipfold::python
