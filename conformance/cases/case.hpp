// A case is one call and its data. As text it is one line, which means the same on every machine.
// docs/formats.md defines the line.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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
enum class UserOperator : std::uint8_t { affine, tally, paired, finished };

inline constexpr std::array<std::string_view, 4> user_operator_names{"affine", "tally", "paired",
                                                                     "finished"};

/// The clause that it is there to check.
constexpr const char* clause_of(UserOperator user) {
  constexpr std::array clauses{"custom.order", "custom.commutative", "custom.map", "custom.finish"};
  return clauses[static_cast<std::size_t>(user)];
}

/// Whether its result is a `u64`. The others give an element, and can be collectives.
constexpr bool gives_u64(std::optional<UserOperator> user) {
  return user == UserOperator::paired || user == UserOperator::finished;
}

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
  std::optional<Index> strides = {};  ///< In elements. Row-major if absent.
  std::int64_t offset = 0;            ///< Elements from an aligned address to the lowest element.
};

/// A mask or weights: an array that is read beside the source.
struct Side {
  std::vector<std::string> data = {};  ///< These three are as in a Case.
  std::int64_t run = 1;
  Values values = Values::random;
  std::optional<Index> shape = {};  ///< The source's, if absent.
  Placement placement = {};
};

/// The next `count` offsets of the segments, of which the last is `stop`.
struct Cut {
  std::int64_t stop;
  std::int64_t count = 1;
  bool is_uneven = false;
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
  std::optional<double> correction;
  bool skip_nan = false;
  std::optional<Side> where;
  std::optional<Side> weights;
  std::vector<Cut> segments;
  bool indices = false;
  bool batch_invariant = false;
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
  std::int64_t run = 1;           ///< How many times each of them stands before the next.
  /// The elements are drawn for each output by itself: see cases/rows.hpp.
  std::optional<Range> rows;
  bool cancelling = false;  ///< Each of those rows is pairs of a number and its negative.
  std::vector<Plant> plants;
  std::optional<std::string> masked;  ///< The literal of each element that `where` leaves out.
};

/// Each side's name, and where a case has it.
inline constexpr std::array<std::pair<const char*, std::optional<Side> Case::*>, 2> sides{
    {{"where", &Case::where}, {"weights", &Case::weights}}};

/// Whether some output may have fewer terms than the reduced dims hold.
inline bool leaves_terms_out(const Case& c) { return c.skip_nan || c.where || !c.segments.empty(); }
/// Whether it has any option of spec/selection.md.
inline bool has_selection(const Case& c) { return leaves_terms_out(c) || c.weights || c.indices; }

/// A case whose source is the mask or the weights of `c`.
Case side_as_source(const Case& c, std::optional<Side> Case::* side);

/// One more than the number of segments, or 0.
std::int64_t offset_count(const Case& c);
Index segment_offsets(const Case& c);

/// Throws InvalidArgument for a line that is not a case. The call that it describes may be invalid.
Case parse_case(std::string_view line);
std::string to_string(const Case& c);

/// These throw InvalidArgument for more than 32 dims. They leave out the options that are arrays.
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
