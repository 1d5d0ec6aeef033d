#pragma once

#include <filesystem>

#include "cases/memory.hpp"

namespace flipfold::conformance {

/// Writes a view of `memory` as a dense, row-major .npy file.
void save_view(const std::filesystem::path& path, const Memory& memory, const Place& place);

/// Makes the folder if it is not there. Throws Error.
void make_folder(const std::filesystem::path& folder);

}  // namespace flipfold::conformance
