// A case is one call and its data. As text it is one line, which means the same on every machine.
// docs/formats.md defines the line.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "flipfold/options.hpp"

namespace flipfold::conformance {

/// Unlike an IndexList it can have any length, since a case may be an invalid call.
using Index = std::vector<std::int64_t>;

/// The first so many operators are those of the first release. Only they are declared by a
/// `supports` line that names none, or drawn by `parity --random`, so that a new one changes
/// neither.
inline constexpr std::size_t original_operators = 14;

/// Where the result goes.
enum class Form : std::uint8_t {
  into,        ///< A destination in a buffer of its own.
  in_place,    ///< The source view.
  allocating,  ///< An array that the call returns.
  shared,      ///< A destination in the source's buffer.
};

/// What the elements are drawn from, unless the case lists them.
enum class Values : std::uint8_t {
  random,
  bits,
  whole,
  ties,
  positive,
  negative,
  factors,
  zeros,
  special,
  spread
};

inline constexpr std::array<std::string_view, 10> values_names{
    "random",   "bits",    "whole", "ties",    "positive",
    "negative", "factors", "zeros", "special", "spread"};

/// The operators of spec/custom.md.
enum class UserOperator : std::uint8_t { affine, tally, paired };

inline constexpr std::array<std::string_view, 3> user_operator_names{"affine", "tally", "paired"};

constexpr std::string_view name(UserOperator user) {
  return user_operator_names[static_cast<std::size_t>(user)];
}
using flipfold::name;

/// An element that is set after the rest.
struct Plant {
  std::int64_t position;  ///< In row-major order.
  std::string literal;
  std::int64_t step = 0;  ///< If not 0, it is set again at every `step` positions from there on.
};

/// Where a view lies in its buffer.
struct Placement {
  std::optional<Index> strides;  ///< In elements. Row-major if absent.
  std::int64_t offset = 0;       ///< Elements from an aligned address to the lowest element.
};

struct Case {
  std::optional<Op> op;  ///< Absent for reverse.
  Element element = DType::f32;
  Index shape;

  std::optional<Index> dims;
  std::optional<Range> range;
  bool keepdims = false;
  Map map = Map::identity;
  std::optional<Scalar> init;
  std::optional<DType> dtype;
  bool exact = false;
  std::optional<UserOperator> user;  ///< What `prod` multiplies with.
  std::optional<Index> group;        ///< The shape of the one work-group that does it.
  std::optional<std::int64_t> items_per_thread;
  std::optional<std::int64_t> block_size;
  std::optional<std::int64_t> threads;

  Form form = Form::into;
  Placement source;
  Placement destination;
  std::optional<Index> out_shape;  ///< These two override what the result calls for.
  std::optional<DType> out_type;
  bool tight = false;  ///< No guard bands, so that a memory checker sees a read past the end.
  bool twice = false;  ///< The call is repeated, and must give the same bits.

  Values values = Values::random;
  std::uint64_t seed = 0;
  std::vector<std::string> data;  ///< Literals in row-major order, repeated as needed.
  std::vector<Plant> plants;
};

/// Throws InvalidArgument for a line that is not a case. The call that it describes may be invalid.
Case parse_case(std::string_view line);
std::string to_string(const Case& c);

/// These throw InvalidArgument for more than 32 dims.
ReverseOptions reverse_options(const Case& c);
ReduceOptions reduce_options(const Case& c);

/// The destination that the call needs, or a plausible one if the call is invalid.
Element destination_element(const Case& c);
Index destination_shape(const Case& c);

/// The values that each output has, as a last dim of the result if they are more than 1.
int results_of(const Case& c);

/// For each dim, whether the call reverses or reduces it.
std::vector<bool> named_dims(const Case& c);
/// The extents of those dims.
Index reduced_shape(const Case& c);

/// Which dims a call names, whatever their extents and strides. Most libraries have a kernel for
/// each of these.
enum class Path : std::uint8_t {
  whole,    ///< Every dim.
  rows,     ///< The last dims.
  columns,  ///< The first dims.
  general,  ///< Any others, or none.
};

inline constexpr std::array<std::string_view, 4> path_names{"whole", "rows", "columns", "general"};

constexpr std::string_view name(Path path) { return path_names[static_cast<std::size_t>(path)]; }

Path path_of(const Case& c);

/// Saturates, so that an absurd shape stays absurd.
std::int64_t element_count(const Index& shape);

}  // namespace flipfold::conformance
