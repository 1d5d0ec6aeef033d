#include "files/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "files/python_literal.hpp"

namespace flipfold::conformance {
namespace {

using detail::refuse;
using Kind = PythonLiteral::Kind;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t max_header_bytes = std::size_t{1} << 20;
constexpr std::int64_t max_element_bytes = std::int64_t{1} << 31;

/// In the order of DType. ml_dtypes saves bfloat16 as '<V2'; NumPy's own void type has no order.
constexpr std::array<std::string_view, 15> type_codes{
    "b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "V2", "f4", "f8", "c8", "c16"};

std::string read_bytes(std::istream& file, std::size_t count) {
  std::string bytes(count, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(count));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

std::string read_header_bytes(std::istream& file, std::size_t count) {
  std::string bytes = read_bytes(file, count);
  if (bytes.size() < count) refuse("it ends inside its header");
  return bytes;
}

Shape parse_shape(const PythonLiteral& literal) {
  if (literal.kind != Kind::sequence) {
    refuse("its shape is ", quote(literal.source), ", not a tuple");
  }
  Shape shape;
  for (const PythonLiteral& item : literal.items) {
    std::string_view digits = item.source;
    if (digits.ends_with('L')) digits.remove_suffix(1);  // Python 2 wrote these.
    shape.push_back(parse_integer("an extent in its header", digits));
  }
  return shape;
}

/// As in '<f4', '|S10' or '<M8[ns]'.
Element parse_type_code(std::string_view code) {
  const std::string_view whole = code;
  const bool ordered = code.starts_with('<') || code.starts_with('>');
  if (ordered || code.starts_with('|') || code.starts_with('=')) code.remove_prefix(1);
  if (code.starts_with('O')) refuse("it holds pickled Python objects, not an array of numbers");

  const auto* const known = std::find(type_codes.begin(), type_codes.end(), code);
  if (known != type_codes.end() && (ordered || code != "V2")) {
    return static_cast<DType>(known - type_codes.begin());
  }
  code = code.substr(0, code.find('['));
  const std::string_view digits = code.substr(code.empty() ? 0 : 1);
  if (code.empty() || std::string_view("fcSUVmM").find(code[0]) == std::string_view::npos ||
      digits.empty() || digits.size() > 9 ||
      digits.find_first_not_of("0123456789") != std::string_view::npos) {
    refuse("its type is ", quote(whole), ", which NumPy does not write");
  }
  return Element::opaque(parse_integer("a size", digits) * (code[0] == 'U' ? 4 : 1));
}

/// A record lists (name, type) or (name, type, shape) for each field, and for its padding too.
Element parse_descr(const PythonLiteral& descr) {
  if (descr.kind == Kind::string) return parse_type_code(descr.text());
  if (descr.kind != Kind::sequence) {
    refuse("its type is ", quote(descr.source), ", which NumPy does not write");
  }
  std::int64_t size = 0;
  for (const PythonLiteral& field : descr.items) {
    if (field.kind != Kind::sequence || field.items.size() < 2 || field.items.size() > 3) {
      refuse("its type has the damaged field ", quote(field.source));
    }
    const Element element = parse_descr(field.items[1]);
    if (element.size != 0) {
      size +=
          Layout(element, field.items.size() == 3 ? parse_shape(field.items[2]) : Shape()).high();
    }
    if (size > max_element_bytes) {
      refuse("its records are larger than ", max_element_bytes, " bytes");
    }
  }
  return Element::opaque(size);
}

const PythonLiteral& entry(const PythonLiteral& dictionary, std::string_view key) {
  for (std::size_t i = 0; dictionary.kind == Kind::dictionary && i < dictionary.items.size();
       i += 2) {
    if (dictionary.items[i].text() == key) return dictionary.items[i + 1];
  }
  refuse("its header has no '", key, "'");
}

}  // namespace

NpyHeader NpyHeader::of(DType type, const Shape& shape) {
  return {fmt::format("'{}{}'", size_of(type) == 1 ? '|' : '<',
                      type_codes[static_cast<std::size_t>(type)]),
          type, shape};
}

Layout NpyHeader::layout() const {
  if (!fortran_order) return {element, shape};
  Shape mirrored = shape;
  std::reverse(mirrored.begin(), mirrored.end());
  Strides strides = Layout(element, mirrored).byte_strides();
  std::reverse(strides.begin(), strides.end());
  return Layout::from_byte_strides(element, shape, strides);
}

NpyHeader read_npy_header(std::istream& file) {
  const std::string start = read_bytes(file, magic.size());
  if (start.empty()) refuse("it is empty");
  if (start.starts_with("PK")) {
    refuse("it is an .npz or other zip archive; save one array with numpy.save");
  }
  if (start != magic) refuse("it is not a .npy file");

  const std::string version = read_header_bytes(file, 2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    refuse("it has .npy version ", int{version[0]}, ".", int{version[1]},
           "; 1.0, 2.0 and 3.0 are known");
  }
  std::size_t length = 0;
  const std::string digits = read_header_bytes(file, version[0] == 1 ? 2 : 4);
  for (std::size_t i = 0; i < digits.size(); ++i) {
    length |= std::size_t{static_cast<unsigned char>(digits[i])} << (8 * i);
  }
  if (length > max_header_bytes) {
    refuse("its header claims ", length, " bytes; the limit is ", max_header_bytes);
  }

  const std::string text = read_header_bytes(file, length);
  const PythonLiteral dictionary = parse_python_literal(text);
  const PythonLiteral& descr = entry(dictionary, "descr");
  const std::string_view order = entry(dictionary, "fortran_order").source;
  if (order != "True" && order != "False") {
    refuse("its fortran_order is ", quote(order), ", not True or False");
  }
  return {.descr = std::string(descr.source),
          .element = parse_descr(descr),
          .shape = parse_shape(entry(dictionary, "shape")),
          .big_endian = descr.kind == Kind::string && descr.text().starts_with('>'),
          .fortran_order = order == "True",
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
