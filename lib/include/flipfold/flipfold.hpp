/// \mainpage
/// Include `<flipfold/flipfold.hpp>`, which has everything in the namespace flipfold except the
/// parts for CUDA, OpenCL, MPI, the collectives and checking laws. Start from flipfold::view,
/// flipfold::reverse, flipfold::Reduction and flipfold::Device. The manual is docs/library.md.
#pragma once

#include "flipfold/array.hpp"        // IWYU pragma: export
#include "flipfold/custom.hpp"       // IWYU pragma: export
#include "flipfold/device.hpp"       // IWYU pragma: export
#include "flipfold/error.hpp"        // IWYU pragma: export
#include "flipfold/partial_sum.hpp"  // IWYU pragma: export
#include "flipfold/prepared.hpp"     // IWYU pragma: export
#include "flipfold/reduce.hpp"       // IWYU pragma: export
#include "flipfold/reverse.hpp"      // IWYU pragma: export
#include "flipfold/rot90.hpp"        // IWYU pragma: export
#include "flipfold/thread_pool.hpp"  // IWYU pragma: export
#include "flipfold/view.hpp"         // IWYU pragma: export
