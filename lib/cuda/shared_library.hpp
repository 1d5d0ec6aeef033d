// NVIDIA's libraries are opened when they are first needed, so that a program starts without them.
#pragma once

#include <string>
#include <vector>

namespace flipfold::detail::cuda {

/// Never closed: NVIDIA's libraries have threads and exit handlers of their own.
class SharedLibrary {
 public:
  /// Opens the first of `paths` that loads. Throws DeviceNotFound, with `what` as its subject.
  SharedLibrary(std::string what, const std::vector<std::string>& paths);

  /// Throws DeviceNotFound.
  void* find(const char* symbol) const;

  /// Loads another library from this one's folder, if it is there.
  void load_neighbour(const std::string& name) const;

 private:
  std::string what_;
  void* handle_ = nullptr;
};

template <class Pointer>
struct Function {
  Function(const SharedLibrary& library, const char* symbol)
      : name(symbol), unchecked(reinterpret_cast<Pointer>(library.find(symbol))) {}

  const char* name;
  Pointer unchecked;
};

}  // namespace flipfold::detail::cuda

/// Declares a member that is found in `library`. Its type and its symbol both come from NVIDIA's
/// header, whose macros turn a name such as cuMemAlloc into the versioned cuMemAlloc_v2.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration
#define FLIPFOLD_FUNCTION(name) \
  Function<decltype(&::name)> name { library, FLIPFOLD_QUOTED(name) }
// NOLINTEND(bugprone-macro-parentheses)
#define FLIPFOLD_QUOTED(expanded) #expanded
