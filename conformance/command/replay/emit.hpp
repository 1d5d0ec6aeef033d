#pragma once

#include <filesystem>
#include <string>

#include "cases/case.hpp"

namespace flipfold::conformance {

/// Writes a reproducer of the case on an OpenCL device, which needs nothing of flipfold's. It opens
/// the device only to learn its limits. Throws Error.
void emit_reproducer(const std::filesystem::path& folder, const std::string& id, const Case& given,
                     const std::string& build_options);

}  // namespace flipfold::conformance
