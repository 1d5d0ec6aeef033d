// Holding the outputs of a valid call to what the spec allows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "oracle/expectation.hpp"

namespace flipfold::conformance {

/// One way to read the spec that a target may follow. Each output may follow another.
struct Convention {
  Differences differences = {};
  bool flushes_subnormals = false;
};

/// The spec itself, and then each set of the declared differences that could change this call's
/// outputs, from the smallest.
std::vector<Convention> conventions_for(const Case& c, const Differences& declared,
                                        bool has_subnormals);

struct WrongOutput {
  std::int64_t position;  ///< In the destination, in row-major order.
  std::string due;        ///< What the spec allows there.
  bool inexact = false;   ///< It has a tolerance.
  bool is_index = false;  ///< It is in `indices`, and not in the destination.
};

/// The output at `position`, where the spec allows `allowed`.
WrongOutput wrong_output(std::int64_t position, const Allowed& allowed, Element element);

struct Comparison {
  std::optional<WrongOutput> wrong = {};  ///< One that no convention allows.
  std::size_t convention = 0;             ///< The last that some output needed.
  bool could_fail = false;                ///< Whether any output has a finite tolerance.
};

/// By the spec's own definitions, which take about a second for four million elements.
Comparison compare_by_oracle(const Case& c, const Memory& before, const Memory& after,
                             std::span<const Convention> conventions);

/// Each output must have the bytes that it has in `wanted`.
Comparison compare_bytes(const Memory& wanted, const Memory& after);

}  // namespace flipfold::conformance
