// A right implementation, shaped like a GPU's, with a switch at each place where shipped ones have
// gone wrong. It shares no code with the library or the generators, and its thresholds are its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "flipfold_adapter.hpp"

namespace flipfold::mutants {

using Call = adapter::HostAdapter::Call;

/// The one fault that is switched on for a call, if any.
struct Fault {
  std::string name;

  bool operator()(const char* asked) const { return name == asked; }
};

struct Dim {
  std::int64_t extent;
  std::int64_t in;  ///< Strides in bytes.
  std::int64_t out;
  bool named;
};

/// The source's dims, and which of them the call names. For a reverse, `out` is set too.
std::vector<Dim> read_dims(const Call& call, const Fault& fault);

/// Walks some dims in row-major order, a row at a time.
class Rows {
 public:
  /// `fault` may spoil how a row is addressed.
  Rows(std::vector<Dim> dims, std::int64_t element, const Fault& fault);

  std::int64_t count() const { return count_; }
  /// The elements of each row that are taken.
  std::int64_t length() const { return length_; }

  /// Where a row starts, on each side.
  std::pair<std::int64_t, std::int64_t> start(std::int64_t row) const;
  /// Where the row that starts at `first` is read from.
  const std::byte* source(const std::byte* first) const;

  std::int64_t in(std::int64_t i) const {
    if (narrow_offsets_) return static_cast<std::int32_t>(i * row_.in);
    return unsigned_lanes_ ? static_cast<std::uint32_t>(i) * static_cast<std::uint32_t>(row_.in)
                           : i * row_.in;
  }
  std::int64_t out(std::int64_t i) const { return i * row_.out; }

 private:
  std::vector<Dim> outer_;
  Dim row_;
  std::int64_t count_ = 1;
  std::int64_t length_;
  bool wide_loads_;
  bool unsigned_lanes_;
  bool narrow_offsets_;
};

/// A reduction's outputs, a row of one for each, and the terms of an output.
std::pair<Rows, Rows> split_dims(const Call& call, const Fault& fault);

void reverse(const Call& call, const Fault& fault);
void reduce(const Call& call, const Fault& fault);
void sum_exactly(const Call& call, const Fault& fault);
void sum_in_one_order(const Call& call, const Fault& fault);
void reduce_custom(const Call& call, const Fault& fault);

}  // namespace flipfold::mutants
