#include "cases/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "cases/values.hpp"

namespace flipfold::conformance {
namespace {

bool is_dense(const Place& row) { return row.strides == row_major_strides(row.shape); }

/// The true sum is nearly 0, so a result is mostly its rounding errors, and shows in any type. The
/// ranges suit totals from 11 bits with the exponents of an f16, up to 53.
Bytes draw_cancelling_row(const Case& c, std::uint64_t number, std::uint64_t terms) {
  const int top = std::array{0, 6, 14}[number % 3];
  const int span = std::array{16, 32, 64}[number / 3 % 3];
  const std::uint64_t seed = random_word(c.seed + 4, number);
  std::vector<double> values(terms);
  for (std::uint64_t i = 0; i < terms; ++i) {
    const std::uint64_t word = random_word(seed, i / 2);
    const bool is_unpaired = i % 2 == 0 && i + 1 == terms;
    const int below = is_unpaired ? span : static_cast<int>(word % span);
    const double size = std::ldexp(1 + static_cast<double>(word >> 12) * 0x1p-52, top - below);
    const std::uint64_t place = random_word(seed, terms + i) % (i + 1);
    values[i] = values[place];
    values[place] = i % 2 == 0 ? size : -size;
  }
  Bytes row(terms * c.element.size);
  for (std::uint64_t i = 0; i < terms; ++i)
    store_float(&row[i * c.element.size], values[i], c.element.dtype);
  return row;
}

}  // namespace

std::int64_t output_count(const Case& c) {
  return element_count(destination_shape(c)) / results_of(c);
}

Place place_of_row(const Place& view, const Case& c, std::int64_t output) {
  const std::vector<bool> named = named_dims(c);
  Place row{view.buffer, view.first, view.element, {}, {}};
  for (std::size_t d = named.size(); d-- > 0;) {
    if (named[d]) {
      row.shape.insert(row.shape.begin(), view.shape[d]);
      row.strides.insert(row.strides.begin(), view.strides[d]);
    } else {
      row.first += output % view.shape[d] * view.strides[d] * view.element.size;
      output /= view.shape[d];
    }
  }
  return row;
}

Bytes read_row(const Memory& memory, const Place& row) {
  Bytes elements(static_cast<std::size_t>(element_count(row.shape) * row.element.size));
  with_known_size(row.element.size, [&, from = memory.at(row, 0)](auto size) {
    row.for_each([&](std::int64_t position, std::int64_t byte) {
      std::memcpy(&elements[position * size], from + byte, size);
    });
  });
  return elements;
}

void write_row(Memory& memory, const Place& row, const Bytes& elements) {
  if (is_dense(row)) {
    std::ranges::copy(elements, memory.at(row, row.first));
    return;
  }
  with_known_size(row.element.size, [&, to = memory.at(row, 0), from = elements.data()](auto size) {
    row.for_each([=](std::int64_t position, std::int64_t byte) {
      std::memcpy(to + byte, from + position * size, size);
    });
  });
}

Bytes draw_row(const Case& c, std::int64_t number) {
  const std::int64_t terms = element_count(reduced_shape(c));
  if (c.cancelling) return draw_cancelling_row(c, number, terms);
  Bytes row(static_cast<std::size_t>(terms * c.element.size));
  draw_elements(row.data(), c.element, c.values, random_word(c.seed + 4, number), 0,
                {c.element.size, 0, 1}, terms);
  return row;
}

Bytes output_of(const Memory& memory, const Case& c, std::int64_t output) {
  const Place& out = memory.destination;
  Bytes results;
  for (int which = 0; which < results_of(c); ++which) {
    const std::byte* const result = memory.at(out, out.locate(output * results_of(c) + which));
    results.insert(results.end(), result, result + out.element.size);
  }
  return results;
}

std::string describe_output(const Bytes& results, const Memory& memory) {
  const Element element = memory.destination.element;
  std::string text;
  for (std::int64_t at = 0; at < std::ssize(results); at += element.size) {
    text += fmt::format("{}{} ({})", at == 0 ? "" : " and ",
                        format_literal(&results[at], element, false),
                        format_literal(&results[at], Element::opaque(element.size), true));
  }
  return text;
}

}  // namespace flipfold::conformance
