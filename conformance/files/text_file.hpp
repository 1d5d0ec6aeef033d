#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace flipfold::conformance {

/// For a file of cases, expectations or results.
inline constexpr std::size_t max_text_bytes = std::size_t{64} << 20;

/// Throws InvalidArgument.
std::string read_text(const std::filesystem::path& path);

}  // namespace flipfold::conformance
