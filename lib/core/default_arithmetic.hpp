#pragma once

#include <cfenv>

namespace flipfold::detail {

/// While one lives, its thread rounds to nearest, keeps subnormals and traps nothing. Linking any
/// library that was built with -ffast-math is enough to make a program flush subnormals.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_;
};

}  // namespace flipfold::detail
