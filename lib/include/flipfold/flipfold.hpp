// Everything that a user of the library needs.
#pragma once

#include "flipfold/array.hpp"        // IWYU pragma: export
#include "flipfold/custom.hpp"       // IWYU pragma: export
#include "flipfold/device.hpp"       // IWYU pragma: export
#include "flipfold/error.hpp"        // IWYU pragma: export
#include "flipfold/prepared.hpp"     // IWYU pragma: export
#include "flipfold/reduce.hpp"       // IWYU pragma: export
#include "flipfold/reverse.hpp"      // IWYU pragma: export
#include "flipfold/thread_pool.hpp"  // IWYU pragma: export
#include "flipfold/view.hpp"         // IWYU pragma: export
