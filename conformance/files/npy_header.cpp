#include "files/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "files/numpy_type.hpp"
#include "files/python_literal.hpp"

namespace flipfold::conformance {
namespace {

using detail::refuse;
using Kind = PythonLiteral::Kind;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t max_header_bytes = std::size_t{1} << 20;

std::string read_header_bytes(const ReadBytes& read, std::size_t count) {
  std::string bytes = read(count);
  if (bytes.size() < count) refuse("it ends inside its header");
  return bytes;
}

/// Of a key that is there twice, Python takes the last.
const PythonLiteral& entry(const PythonLiteral& dictionary, std::string_view key) {
  for (std::size_t i = dictionary.items.size(); dictionary.kind == Kind::dictionary && i > 0;
       i -= 2) {
    if (dictionary.items[i - 2].text == key) return dictionary.items[i - 1];
  }
  refuse("its header has no '", key, "'");
}

}  // namespace

NpyHeader NpyHeader::of(DType type, const Shape& shape) {
  return {fmt::format("'{}'", numpy_code(type)), type, shape};
}

std::int64_t NpyHeader::data_bytes() const {
  if (element.size != 0) return layout().high();
  static_cast<void>(Layout(Element::opaque(1), shape));  // It refuses a bad shape.
  return 0;
}

Layout NpyHeader::layout() const {
  if (!fortran_order) return {element, shape};
  Shape mirrored = shape;
  std::reverse(mirrored.begin(), mirrored.end());
  Strides strides = Layout(element, mirrored).byte_strides();
  std::reverse(strides.begin(), strides.end());
  return Layout::from_byte_strides(element, shape, strides);
}

NpyHeader read_npy_header(const ReadBytes& read) {
  const std::string start = read(magic.size());
  if (start.empty()) refuse("it is empty");
  if (start.starts_with("PK")) {
    refuse("it is an .npz or other zip archive; save one array with numpy.save");
  }
  if (start != magic) refuse("it is not a .npy file");

  const std::string version = read_header_bytes(read, 2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    refuse("it has .npy version ", int{version[0]}, ".", int{version[1]},
           "; 1.0, 2.0 and 3.0 are known");
  }
  std::size_t length = 0;
  const std::string digits = read_header_bytes(read, version[0] == 1 ? 2 : 4);
  for (std::size_t i = 0; i < digits.size(); ++i) {
    length |= std::size_t{static_cast<unsigned char>(digits[i])} << (8 * i);
  }
  if (length > max_header_bytes) {
    refuse("its header claims ", length, " bytes; the limit is ", max_header_bytes);
  }

  const std::string text = read_header_bytes(read, length);
  const PythonLiteral dictionary = parse_python_literal(text);
  const PythonLiteral& descr = entry(dictionary, "descr");
  const PythonLiteral& order = entry(dictionary, "fortran_order");
  if (order.kind != Kind::word || (order.text != "True" && order.text != "False")) {
    refuse("its fortran_order is ", quote(order.source), ", not True or False");
  }
  const NumpyType type = parse_numpy_type(descr);
  return {.descr = std::string(descr.source),
          .element = type.element,
          .shape = parse_numpy_shape(entry(dictionary, "shape")),
          .big_endian = type.big_endian,
          .fortran_order = order.text == "True",
          .utf8 = version[0] == 3};
}

std::string format_npy_header(const NpyHeader& header) {
  const std::string text =
      fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': ({}{}), }}", header.descr,
                  header.fortran_order ? "True" : "False", fmt::join(header.shape, ", "),
                  header.shape.size() == 1 ? "," : "");
  const char version = header.utf8 ? 3 : text.size() > 65000 ? 2 : 1;
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  const std::size_t prefix = magic.size() + 2 + length_bytes;
  const std::size_t length =
      (prefix + text.size() + 64) / 64 * 64 - prefix;  // Data starts aligned.

  std::string bytes = std::string(magic) + version + '\0';
  for (std::size_t i = 0; i < length_bytes; ++i) bytes += static_cast<char>(length >> (8 * i));
  return bytes + text + std::string(length - text.size() - 1, ' ') + '\n';
}

}  // namespace flipfold::conformance
