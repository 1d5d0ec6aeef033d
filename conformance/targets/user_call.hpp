#pragma once

#include <optional>
#include <string>

#include "device/driver.hpp"
#include "targets/user_operators.hpp"

namespace flipfold::conformance {

/// The call of a case with an `operator`: the library's reduction or, with a `group`, a kernel of
/// our own that uses the collectives.
class UserCall {
 public:
  UserCall(const Case& c, const AnyView& source, const AnyView& destination);

  void compile() const;
  /// Returns the result if the case allocates it.
  std::optional<AnyArray> call() const;
  std::string explain() const;

 private:
  detail::CustomCall custom_call() const { return {operator_.erased, source_, second_, options_}; }
  /// Null on the CPU.
  std::shared_ptr<detail::device::Driver> driver() const;
  detail::device::Kernel& group_kernel() const;
  void call_as_group() const;

  Case case_;
  CaseOperator operator_;
  AnyView source_;
  AnyView second_;
  AnyView destination_;
  ReduceOptions options_;
};

}  // namespace flipfold::conformance
