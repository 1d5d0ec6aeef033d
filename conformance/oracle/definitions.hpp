// The spec's definitions, for code that applies one of its bounds itself.
#pragma once

#include "flipfold/dtype.hpp"
#include "oracle.hpp"
#include "oracle/expectation.hpp"

namespace flipfold::conformance {

oracle::Type to_oracle(Element element);

inline Allowed allowed_by(const oracle::Output& output) {
  return {output.value, output.tolerance, true, output.floor};
}

}  // namespace flipfold::conformance
