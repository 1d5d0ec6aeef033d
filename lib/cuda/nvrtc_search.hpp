#pragma once

#include <string>
#include <vector>

namespace flipfold::detail::cuda {

/// Where to look for an NVRTC whose code a driver of this major version can load, in order: under
/// CUDA_HOME and CUDA_PATH, on the system's library path, in the toolkit's usual folders, and among
/// the packages that pip has installed. In each place the newest comes first.
std::vector<std::string> nvrtc_candidates(int newest_major);

}  // namespace flipfold::detail::cuda
