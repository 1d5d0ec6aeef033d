// The spec's definitions, for code that applies one of its bounds itself.
#pragma once

#include "flipfold/dtype.hpp"
#include "oracle.hpp"

namespace flipfold::conformance {

oracle::Type to_oracle(Element element);

}  // namespace flipfold::conformance
