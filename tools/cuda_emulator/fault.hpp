#pragma once

#include <cuda.h>

#include <string>

#include "core/text.hpp"

namespace emulator {

/// Thrown by a call or a kernel that breaks a rule, and turned into a CUresult at the API's edge.
struct Fault {
  CUresult code;
  std::string cause;
};

template <class... Parts>
void require(bool holds, CUresult code, const Parts&... cause) {
  if (!holds) throw Fault{code, flipfold::detail::concat(cause...)};
}

}  // namespace emulator
