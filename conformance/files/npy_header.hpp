// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include <istream>
#include <string>

#include "flipfold/layout.hpp"

namespace flipfold::conformance {

struct NpyHeader {
  std::string descr;  ///< As written, so that a type that flipfold only moves goes out as it came.
  Element element = DType::f32;  ///< Opaque for strings, dates, records and the like.
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
  bool utf8 = false;

  /// For a row-major array of numbers, in this machine's byte order.
  static NpyHeader of(DType type, const Shape& shape);

  Layout layout() const;
};

/// Leaves `file` at the first byte of data. Throws InvalidArgument, whose message follows the
/// file's name.
NpyHeader read_npy_header(std::istream& file);

/// In the lowest version that can hold it, as NumPy does.
std::string format_npy_header(const NpyHeader& header);

}  // namespace flipfold::conformance
