#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>

#include "cases/words.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {

/// Throws InvalidArgument.
inline std::string read_text(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::ifstream file(path, std::ios::binary);
  if (!file || is_directory(path, ignored)) {
    detail::refuse("cannot read ", quote(path.string()), ": ",
                   std::generic_category().message(file ? EISDIR : errno));
  }
  return detail::concat(file.rdbuf());
}

}  // namespace flipfold::conformance
