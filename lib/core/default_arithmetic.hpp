#pragma once

#include <cfenv>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace flipfold::detail {

/// While one lives, its thread rounds to nearest, keeps subnormals and traps nothing. Afterwards
/// the thread has the mode and the exception flags that it had before. Linking any library that
/// was built with -ffast-math is enough to make a program flush subnormals.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
#ifdef __x86_64__
    // Saving the x87's state takes as long as a small call, so it is done only if it is needed.
    unsigned short x87_mode = 0;
    asm volatile("fnstcw %0" : "=m"(x87_mode));
    sse_state_ = _mm_getcsr();
    was_default_ = x87_mode == default_x87_mode && (sse_state_ & ~sse_flags) == default_sse_mode;
    if (was_default_) return;
#endif
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() {
#ifdef __x86_64__
    if (was_default_) {
      if (_mm_getcsr() != sse_state_) _mm_setcsr(sse_state_);
      return;
    }
#endif
    std::fesetenv(&before_);
  }

 private:
#ifdef __x86_64__
  static constexpr unsigned default_x87_mode = 0x37f;
  static constexpr unsigned default_sse_mode = 0x1f80;
  static constexpr unsigned sse_flags = 0x3f;

  unsigned sse_state_;
  bool was_default_;
#endif
  std::fenv_t before_;
};

}  // namespace flipfold::detail
