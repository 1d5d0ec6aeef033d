#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace flipfold::conformance {

/// Writes the pieces to `path`, whole or not at all: a file that is there stays as it was until
/// its replacement is complete. A pipe or a device is written directly. Throws Error.
void write_file(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces);

/// Throws now what `write_file` would throw for a bad path, so that no long run is lost to one.
void check_writable(const std::filesystem::path& path);

}  // namespace flipfold::conformance
