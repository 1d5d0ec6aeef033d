// Cases that are built from a draw to show its fault. They are candidates until they are replayed.
#pragma once

#include <string>

#include "witness_data.hpp"

namespace flipfold::drawn {

/// A case, and what a declaration must allow for it to be run.
struct Witness {
  std::string type;
  Integers shape;
  std::optional<Integers> dims;
  std::string form = "into";
  std::string layout = "dense";
  std::string out_layout = "dense";
  std::string option = "none";  ///< Other than a map or `init`.
  std::string map;
  std::string init;
  std::vector<std::string> features;
  bool has_knobs = false;
  std::string words;  ///< The rest of the call.
  std::string data;
  std::string earlier;  ///< A line that must be run first, if the fault is stateful.

  std::string line(const Draw& draw) const;
};

/// The draw's operator, type and dims, with no other option and no data.
Witness plain_call(const Draw& draw, const Shape& shape);

/// The likeliest is first. They differ only in their data.
std::vector<Witness> witnesses(const Draw& draw);
std::vector<Witness> statistics_witnesses(const Draw& draw);

}  // namespace flipfold::drawn
