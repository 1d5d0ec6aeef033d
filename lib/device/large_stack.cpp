#include "device/large_stack.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <cstddef>
#include <exception>

#include "core/default_arithmetic.hpp"
#include "flipfold/error.hpp"

// Null unless the program runs under AddressSanitizer, which has to be told of a change of stack.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer's names
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void**, const void*, std::size_t);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void*, const void**, std::size_t*);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace flipfold::detail::device {
namespace {

constexpr std::size_t stack_bytes = std::size_t{8} << 20;
constexpr std::size_t guard_bytes = std::size_t{64} << 10;

struct Errand {
  const std::function<void()>& work;
  std::exception_ptr thrown;
};

/// A new context's function takes no pointer.
thread_local Errand* next_errand = nullptr;

void run_next_errand() {
  Errand& errand = *next_errand;
  const void* callers_stack = nullptr;
  std::size_t callers_bytes = 0;
  const bool sanitized = __sanitizer_finish_switch_fiber != nullptr;
  if (sanitized) __sanitizer_finish_switch_fiber(nullptr, &callers_stack, &callers_bytes);
  try {
    errand.work();
  } catch (...) {
    errand.thrown = std::current_exception();
  }
  if (sanitized) __sanitizer_start_switch_fiber(nullptr, callers_stack, callers_bytes);
}

/// swapcontext does the same, but makes AddressSanitizer print a warning in the user's program.
void switch_context(ucontext_t& from, const ucontext_t& to) {
  volatile bool is_back = false;
  getcontext(&from);
  if (is_back) return;
  is_back = true;
  setcontext(&to);
}

}  // namespace

void run_on_large_stack(const std::function<void()>& work) {
  const DefaultArithmetic arithmetic;
  void* const stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) throw OutOfMemory("the host has no room to call the device's runtime");
  mprotect(stack, guard_bytes, PROT_NONE);

  Errand errand{work, nullptr};
  next_errand = &errand;
  ucontext_t caller;
  ucontext_t callee;
  getcontext(&callee);
  callee.uc_stack = {stack, 0, stack_bytes};
  callee.uc_link = &caller;
  makecontext(&callee, run_next_errand, 0);

  void* sanitizer_state = nullptr;
  const bool sanitized = __sanitizer_start_switch_fiber != nullptr;
  if (sanitized) __sanitizer_start_switch_fiber(&sanitizer_state, stack, stack_bytes);
  switch_context(caller, callee);
  if (sanitized) __sanitizer_finish_switch_fiber(sanitizer_state, nullptr, nullptr);

  next_errand = nullptr;
  munmap(stack, stack_bytes);
  if (errand.thrown) std::rethrow_exception(errand.thrown);
}

}  // namespace flipfold::detail::device
