// A reduction's arrays, one output at a time. A row is one output's elements in row-major order,
// wherever they lie.
//
// A case with the key `rows` draws its elements by rows, so an output has the same ones in a batch
// of any size and in any layout. docs/formats.md specifies them, and stored lines depend on that.
#pragma once

#include <cstdint>
#include <string>

#include "cases/memory.hpp"

namespace flipfold::conformance {

/// A pair of results counts as one. Outputs are numbered in the destination's row-major order.
std::int64_t output_count(const Case& c);

/// Where the row of an output is, in the source or in a view that is broadcast to its shape. Any
/// segments are not taken into account.
Place place_of_row(const Place& view, const Case& c, std::int64_t output);

Bytes read_row(const Memory& memory, const Place& row);
void write_row(Memory& memory, const Place& row, const Bytes& elements);

/// The row with this number, of a case that has `rows`.
Bytes draw_row(const Case& c, std::int64_t number);

/// Which of those an output has.
inline std::int64_t row_number(Range rows, std::int64_t output) {
  const auto first = static_cast<std::uint64_t>(rows.start);
  return static_cast<std::int64_t>((first + output) % static_cast<std::uint64_t>(rows.stop));
}

/// Gives each output of the source `row_of(number)`, which it asks for once.
void fill_rows(Memory& memory, const Case& c, const auto& row_of) {
  const Range rows = c.rows.value();
  const std::int64_t terms = element_count(reduced_shape(c));
  const std::int64_t outputs = terms == 0 ? 0 : element_count(c.shape) / terms;
  for (std::int64_t first = 0; first < std::min(outputs, rows.stop); ++first) {
    const Bytes& elements = row_of(row_number(rows, first));
    for (std::int64_t output = first; output < outputs; output += std::min(outputs, rows.stop))
      write_row(memory, place_of_row(memory.source, c, output), elements);
  }
}

/// The bytes of an output's results.
Bytes output_of(const Memory& memory, const Case& c, std::int64_t output);
/// Those as numbers and as bits, as in "1.5 (0x3fc00000)".
std::string describe_output(const Bytes& results, const Memory& memory);

}  // namespace flipfold::conformance
