#include "files/numpy_type.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "cases/words.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

using detail::refuse;
using Kind = PythonLiteral::Kind;

constexpr std::int64_t max_element_bytes = std::int64_t{1} << 31;
constexpr std::string_view digits = "0123456789";

/// In the order of DType. ml_dtypes saves bfloat16 as '<V2'; NumPy's own void type has no order.
constexpr std::array<std::string_view, 15> type_codes{
    "b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "V2", "f4", "f8", "c8", "c16"};

/// Each is a kind and a size, and then NumPy's other names for it on 64-bit Linux.
constexpr auto synonyms = std::to_array<std::string_view>({
    "b1 ? bool bool_ bool8",
    "i1 b int8 byte",
    "i2 h int16 short",
    "i4 i int32 intc",
    "i8 l q p n int64 int int_ intp int0 long longlong",
    "u1 B uint8 ubyte",
    "u2 H uint16 ushort",
    "u4 I uint32 uintc",
    "u8 L Q P N uint64 uint uintp uint0 ulong ulonglong",
    "f2 e float16 half",
    "f4 f float32 single",
    "f8 d float64 float float_ double",
    "f16 g float128 longdouble longfloat",
    "c8 F complex64 csingle singlecomplex",
    "c16 D complex128 complex complex_ cdouble cfloat",
    "c32 G complex256 clongdouble clongfloat longcomplex",
    "M8 M datetime64",
    "m8 m timedelta64",
    "S1 c",
    "S0 S a bytes bytes_ bytes0 string_",
    "U0 U str str_ str0 unicode unicode_",
    "V0 V void void0",
    "O8 O O4 object object_ object0 T",
});

std::string_view kind_and_size(std::string_view name) {
  static const auto codes = [] {
    std::map<std::string_view, std::string_view> all;
    for (const std::string_view line : synonyms) {
      for (const std::string_view word : split(line, " "))
        all[word] = line.substr(0, line.find(' '));
    }
    return all;
  }();
  const auto found = codes.find(name);
  return found == codes.end() ? name : found->second;
}

[[noreturn]] void refuse_type(std::string_view text) {
  refuse("its type is ", quote(text), ", which NumPy does not write");
}

Element record_of(std::int64_t bytes) {
  if (bytes > max_element_bytes)
    refuse("its records are larger than ", max_element_bytes, " bytes");
  return Element::opaque(bytes);
}

/// A subarray of one element is that element.
NumpyType subarray_of(const NumpyType& type, const Shape& shape) {
  const std::int64_t count = Layout(Element::opaque(1), shape).size();
  if (count == 1) return type;
  return {record_of(std::min(count, max_element_bytes + 1) * type.element.size)};
}

/// As in '<f4', 'float32', '|S10' or '<M8[ns]'.
NumpyType parse_scalar_type(std::string_view text) {
  std::string_view name = text;
  const bool ordered = name.starts_with('<') || name.starts_with('>');
  if (ordered || name.starts_with('|') || name.starts_with('=')) name.remove_prefix(1);
  const std::string_view code = kind_and_size(name.substr(0, name.find('[')));
  if (code == "O8") refuse("it holds pickled Python objects, not an array of numbers");
  if (code.size() < 2 || code.size() > 11 || code.find_first_not_of(digits, 1) != code.npos)
    refuse_type(text);

  const std::int64_t size = parse_integer("a size", code.substr(1));
  const auto* const known = std::ranges::find(type_codes, detail::concat(code[0], size));
  if (known != type_codes.end() && (ordered || code[0] != 'V'))
    return {static_cast<DType>(known - type_codes.begin()), text.starts_with('>')};
  if (std::string_view("fcaSUVmM").find(code[0]) == std::string_view::npos) refuse_type(text);
  return {record_of(size * (code[0] == 'U' ? 4 : 1))};
}

/// A scalar type, perhaps after a count or a shape, as in '3f4' or '<(2,3)f4'.
NumpyType parse_counted_type(std::string_view text) {
  const std::string_view order = text.substr(0, text.find_first_of("<>=|") == 0 ? 1 : 0);
  const std::string_view rest = text.substr(order.size());
  const std::size_t length = std::min(rest.find_first_not_of("0123456789(), "), rest.size());
  if (length == 0) return parse_scalar_type(text);
  const Shape shape = parse_list("the shape in its type", rest.substr(0, length));
  const std::string name = detail::concat(order, rest.substr(length));
  const NumpyType type = parse_scalar_type(name);
  // A string of no stated length takes the count as its length.
  if (type.element.size == 0) return subarray_of(parse_scalar_type(name + "1"), shape);
  return subarray_of(type, shape);
}

/// One type, or a record of several with commas between, as in 'f4, (2,3)i2'.
NumpyType parse_type_text(std::string_view text) {
  std::vector<std::string> fields(1);
  bool in_brackets = false;
  for (const char c : text) {
    if (c == '(' || c == ')') in_brackets = c == '(';
    if (c == ',' && !in_brackets) {
      fields.emplace_back();
    } else if (c != ' ') {
      fields.back() += c;
    }
  }
  if (fields.size() == 1) return parse_counted_type(fields.front());
  if (fields.back().empty()) fields.pop_back();
  Element record = Element::opaque(0);
  for (const std::string& field : fields)
    record = record_of(record.size + parse_counted_type(field).element.size);
  return {record};
}

/// `detail` is a shape, a count, the length of a string, or another type of the same size.
NumpyType qualified(const PythonLiteral& base, const PythonLiteral& detail) {
  const NumpyType type = parse_numpy_type(base);
  if (detail.kind == Kind::string || detail.kind == Kind::dictionary) return type;
  if (detail.is_sequence()) {
    const bool is_record = !detail.items.empty() && detail.items.front().is_sequence();
    return is_record ? parse_numpy_type(detail) : subarray_of(type, parse_numpy_shape(detail));
  }
  const Shape count{python_integer("a count in its type", detail)};
  const bool is_length = type.element.size == 0 && base.kind == Kind::string;
  const int character = kind_and_size(base.text).find('U') != std::string_view::npos ? 4 : 1;
  return subarray_of(is_length ? NumpyType{Element::opaque(character)} : type, count);
}

}  // namespace

// A record lists (name, type) or (name, type, shape) for each field, and for its padding too.
NumpyType parse_numpy_type(const PythonLiteral& descr) {
  if (descr.kind == Kind::string) return parse_type_text(descr.text);
  if (descr.kind == Kind::tuple && descr.items.size() >= 2)
    return qualified(descr.items[0], descr.items[1]);
  if (descr.kind != Kind::list) refuse_type(descr.source);
  Element record = Element::opaque(0);
  for (const PythonLiteral& field : descr.items) {
    const std::vector<PythonLiteral>& parts = field.items;
    if (!field.is_sequence() || parts.size() < 2 || parts.size() > 3)
      refuse("its type has the damaged field ", quote(field.source));
    const NumpyType type =
        parts.size() == 2 ? parse_numpy_type(parts[1]) : qualified(parts[1], parts[2]);
    record = record_of(record.size + type.element.size);
  }
  return {record};
}

Shape parse_numpy_shape(const PythonLiteral& literal) {
  if (!literal.is_sequence()) refuse("its shape is ", quote(literal.source), ", not a tuple");
  Shape shape;
  for (const PythonLiteral& item : literal.items)
    shape.push_back(python_integer("an extent in its header", item));
  return shape;
}

std::string numpy_code(DType type) {
  return detail::concat(size_of(type) == 1 ? '|' : '<', type_codes[static_cast<std::size_t>(type)]);
}

}  // namespace flipfold::conformance
