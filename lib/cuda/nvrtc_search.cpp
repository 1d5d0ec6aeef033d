#include "cuda/nvrtc_search.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "core/text.hpp"

namespace flipfold::detail::cuda {
namespace {

namespace fs = std::filesystem;
using Folders = std::vector<fs::path>;

constexpr int oldest_major = 12;

/// The absolute paths in a variable, which has colons between them.
Folders folders_in(const char* variable) {
  const char* const value = secure_getenv(variable);
  std::istringstream list(value == nullptr ? "" : value);
  Folders folders;
  for (std::string one; std::getline(list, one, ':');) {
    if (one.starts_with('/')) folders.emplace_back(one);
  }
  return folders;
}

/// The installations of Python that this process may be using, such as a virtual environment.
Folders python_prefixes() {
  Folders prefixes = folders_in("VIRTUAL_ENV");
  for (const fs::path& prefix : folders_in("CONDA_PREFIX")) prefixes.push_back(prefix);
  for (const fs::path& home : folders_in("HOME")) prefixes.push_back(home / ".local");
  for (const fs::path& programs : folders_in("PATH")) prefixes.push_back(programs / "..");
  prefixes.insert(prefixes.end(), {"/usr/local", "/usr"});
  return prefixes;
}

Folders python_package_folders() {
  Folders folders = folders_in("PYTHONPATH");
  for (const fs::path& prefix : python_prefixes()) {
    std::error_code ended;
    for (fs::directory_iterator at(prefix / "lib", ended); at != fs::directory_iterator();
         at.increment(ended)) {
      if (!at->path().filename().string().starts_with("python3")) continue;
      folders.insert(folders.end(), {at->path() / "site-packages", at->path() / "dist-packages"});
    }
  }
  return folders;
}

}  // namespace

std::vector<std::string> nvrtc_candidates(int newest_major) {
  std::vector<std::string> paths;
  const auto add = [&](const auto& folder_for) {
    for (int major = std::max(newest_major, oldest_major); major >= oldest_major; --major) {
      const fs::path path = fs::path(folder_for(major)) / concat("libnvrtc.so.", major);
      std::error_code ignored;
      if (path.is_relative() || fs::exists(path, ignored)) paths.push_back(path);
    }
  };
  const auto add_folder = [&](const fs::path& folder) { add([&](int) { return folder; }); };

  for (const char* const variable : {"CUDA_HOME", "CUDA_PATH"}) {
    for (const fs::path& root : folders_in(variable)) {
      add_folder(root / "lib64");
      add_folder(root / "lib");
    }
  }
  for (const char* const folder : {"", "/usr/local/cuda/lib64", "/opt/cuda/lib64"})
    add_folder(folder);
  for (const fs::path& packages : python_package_folders()) {
    add([&](int major) {
      return packages / "nvidia" / (major == 12 ? "cuda_nvrtc" : concat("cu", major)) / "lib";
    });
  }
  return paths;
}

}  // namespace flipfold::detail::cuda
