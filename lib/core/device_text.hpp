// The body of a FLIPFOLD_REDUCTION, as text that compiles as OpenCL C and as CUDA.
#pragma once

#include <string>
#include <string_view>

namespace flipfold::detail {

/// There is one for each definition, so its address can be part of a kernel's key.
struct DeviceText {
  std::string name;
  std::string listing;  ///< The user's own words, in the lines that a compiler's messages number.
  /// It follows a prelude. Each of the user's names has a prefix, so that none can meet one of the
  /// kernel's or a keyword of the language. It does not compile if a type's layout is not the
  /// host's.
  std::string code;

  std::string x_type;
  std::string y_type;
  std::string total_type;
  std::string lift;  ///< An expression in `x` and `y`.
  std::string combine;
  std::string result_type;
  std::string finish;  ///< An expression in `total`.
  bool commutative = false;
  bool uses_f64 = false;

  /// Throws what a compiler's `log` means to the user.
  [[noreturn]] void blame(std::string log, std::string_view device) const;
};

}  // namespace flipfold::detail
