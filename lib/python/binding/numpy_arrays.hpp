// NumPy's arrays, through its C API. DLPack would take longer than a small call, and has no way to
// describe dates, strings or records.
#pragma once

#include "arrays.hpp"

namespace flipfold::python {

void import_numpy();

bool is_numpy_array(nb::handle array);
/// Not of a subclass, and not complex.
bool is_real_numpy_array(nb::handle array);

AnyView numpy_view(const char* name, nb::handle handle, Use use, Access access);

/// Refuses a destination of a reverse unless it has the source's type, in the same byte order.
void require_same_numpy_type(nb::handle out, nb::handle x);

/// In these two, `x` has the type unless a reduction has changed it. `owner` keeps the memory.
nb::object numpy_array(const AnyView& result, nb::handle owner, nb::handle x, Use use);
nb::object numpy_scalar(void* result, DType type, nb::handle x);

}  // namespace flipfold::python
