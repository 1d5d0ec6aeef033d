#include "cuda/nvrtc_search.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>

#include "testing/child_process.hpp"
#include "testing/scratch_folder.hpp"

namespace flipfold::detail::cuda {
namespace {

TEST(NvrtcSearch, StartsWithCudaHomeAndEndsWithPipsPackages) {
  const testing::ScratchFolder folder;
  const auto place = [&](const std::string& name) {
    const std::filesystem::path path = folder.path() / name;
    create_directories(path.parent_path());
    std::ofstream(path).put('\n');
    return path.string();
  };
  const std::vector<std::string> expected{
      place("toolkit/lib64/libnvrtc.so.12"), "libnvrtc.so.13", "libnvrtc.so.12",
      place("venv/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13"),
      place("venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12")};
  place("toolkit/lib64/libnvrtc.so.14");  // The driver is too old for it.

  EXPECT_TRUE(testing::holds_after_fork([&] {
    // NOLINTBEGIN(concurrency-mt-unsafe): the child has one thread
    setenv("CUDA_HOME", (folder.path() / "toolkit").c_str(), 1);
    setenv("VIRTUAL_ENV", (folder.path() / "venv").c_str(), 1);
    // NOLINTEND(concurrency-mt-unsafe)
    std::vector<std::string> found = nvrtc_candidates(13);
    const bool starts_right = found.front() == expected.front();
    std::erase_if(found, [&](const auto& path) { return std::ranges::count(expected, path) == 0; });
    return starts_right && found == expected;
  }));
}

}  // namespace
}  // namespace flipfold::detail::cuda
