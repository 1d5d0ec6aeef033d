#pragma once

#include "flipfold/thread_pool.hpp"

namespace flipfold::detail::cpu {

/// The process's own threads, which start when they are first needed. The child of a fork starts
/// its own.
ThreadPool& default_pool();

}  // namespace flipfold::detail::cpu
