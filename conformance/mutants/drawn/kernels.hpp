// The four kinds of call. Each is given a draw with no fault unless the call reaches it.
#pragma once

#include "arithmetic.hpp"
#include "terms.hpp"
#include "view.hpp"

namespace flipfold::drawn {

/// What the longest call so far left in the last slot of the scratch.
struct Scratch {
  std::int64_t slots = 0;
  Total last{};
};

/// `minmax` has a scratch for each half.
using Scratches = std::array<Scratch, 2>;

void reverse(const Call& call, const View& view, const Draw& draw);
void reduce(const Call& call, const View& view, const Draw& draw, Scratches& scratches);
/// `terms` is only room to work in, which is kept between calls.
void reduce_selected(const Call& call, const View& view, const Draw& draw, Terms& terms);
void reduce_with_user_operator(const Call& call, const View& view, const Draw& draw);

inline bool needs_copy(const Call& call, const Draw& draw) {
  return call.source.buffer == call.destination.buffer &&
         !(draw.is(Fault::no_temporary) && call.form == "shared");
}

}  // namespace flipfold::drawn
