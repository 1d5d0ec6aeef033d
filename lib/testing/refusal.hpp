#pragma once

#include <string>

#include "flipfold/error.hpp"

namespace flipfold::testing {

/// The message with which `call` throws `Exception`.
template <class Exception = InvalidArgument>
std::string refusal(const auto& call) {
  try {
    call();
  } catch (const Exception& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace flipfold::testing
