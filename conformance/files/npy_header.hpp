// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include <functional>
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

  /// Only for elements that have bytes, as an empty record does not.
  Layout layout() const;
  std::int64_t data_bytes() const;
};

/// Gives the next bytes of a file: as many as it is asked for, unless the file ends.
using ReadBytes = std::function<std::string(std::size_t)>;

/// Reads up to the first byte of data. Throws InvalidArgument, whose message follows the file's
/// name.
NpyHeader read_npy_header(const ReadBytes& read);

/// In the lowest version that can hold it, as NumPy does.
std::string format_npy_header(const NpyHeader& header);

}  // namespace flipfold::conformance
