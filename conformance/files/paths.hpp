// What a path on the command line stands for.
#pragma once

#include <filesystem>
#include <optional>

namespace flipfold::conformance {

/// The file that opening `path` would reach or make: past every symbolic link, even one whose
/// target does not exist yet. It stops at a name for one of this process's descriptors. Sets
/// `error` if it cannot be followed.
std::filesystem::path follow_links(const std::filesystem::path& path, std::error_code& error);

/// The open descriptor that `path` names, as /dev/stdout and /dev/fd/3 do. "-" names `dash`.
std::optional<int> descriptor_named_by(const std::filesystem::path& path, int dash);

/// Whether `path` is the file that is open as `descriptor`.
bool is_open_as(const std::filesystem::path& path, int descriptor);

}  // namespace flipfold::conformance
