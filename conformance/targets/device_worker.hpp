#pragma once

#include <string>

namespace flipfold::conformance {

/// `flipfold worker DEVICE`: serves one of flipfold's devices, as any adapter serves its library.
/// Its further verbs are `explain`, `sweep`, `ceiling` and `time_ceiling`.
int serve_device(const std::string& id);

}  // namespace flipfold::conformance
