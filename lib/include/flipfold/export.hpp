#pragma once

#include <version>

#if __cplusplus < 202002L
#error "flipfold needs C++20: compile with -std=c++20 or later"
#endif

/// What the shared library exports. Anything in `detail` that has it is called by a public
/// template.
#define FLIPFOLD_API [[gnu::visibility("default")]]

/// For a type whose layout depends on the standard library and how it is built. The tag becomes
/// part of the symbols that use the type, so that a program which disagrees with the library fails
/// to link. Every call uses a type with the first; the others are for those that hold containers.
#ifdef _LIBCPP_VERSION
#define FLIPFOLD_ABI_OF_LIBRARY [[gnu::abi_tag("libcxx")]]
#else
#define FLIPFOLD_ABI_OF_LIBRARY
#endif

#if defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI
#define FLIPFOLD_ABI_OF_STRINGS [[gnu::abi_tag("old_string")]]
#else
#define FLIPFOLD_ABI_OF_STRINGS
#endif

#ifdef _GLIBCXX_DEBUG
#define FLIPFOLD_ABI_OF_VECTORS [[gnu::abi_tag("glibcxx_debug")]]
#else
#define FLIPFOLD_ABI_OF_VECTORS
#endif
