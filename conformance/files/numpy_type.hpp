// The `descr` of a .npy file, which can be anything that `numpy.dtype` takes.
#pragma once

#include <string>

#include "files/python_literal.hpp"
#include "flipfold/layout.hpp"

namespace flipfold::conformance {

struct NumpyType {
  Element element;  ///< Opaque for strings, dates, records and the like. Its size may be 0.
  bool big_endian = false;
};

/// Throws InvalidArgument, whose message follows the file's name.
NumpyType parse_numpy_type(const PythonLiteral& descr);

/// A tuple or a list of extents.
Shape parse_numpy_shape(const PythonLiteral& literal);

/// As in "<f4", in this machine's byte order.
std::string numpy_code(DType type);

}  // namespace flipfold::conformance
