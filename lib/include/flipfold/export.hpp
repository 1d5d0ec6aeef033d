#pragma once

#if __cplusplus < 202002L
#error "flipfold needs C++20: compile with -std=c++20 or later"
#endif

/// What the shared library exports. Anything in `detail` that has it is called by a public
/// template.
#define FLIPFOLD_API [[gnu::visibility("default")]]
