#pragma once

#include "flipfold/options.hpp"
#include "flipfold/view.hpp"

namespace flipfold::detail {

/// The arguments of the reverse that makes a rotation.
struct Rotation {
  Rotation(const RawView& array, const Rot90Options& turn);

  AnyConstView source;
  ReverseOptions options;
};

}  // namespace flipfold::detail
