// flipfold's own devices, through the public API and in this process.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "flipfold/flipfold.hpp"
#include "targets/target.hpp"
#include "targets/user_call.hpp"

namespace flipfold::conformance {

/// A case's call on views of a device's memory, ready to be made any number of times.
class BoundCase {
 public:
  /// `view_of` gives the view of each of the places of `memory`.
  BoundCase(const Case& c, const Memory& memory,
            const std::function<AnyView(const Place&)>& view_of);

  /// Compiles its kernels, unless it is a call that will be refused.
  void compile() const;
  /// Queues it.
  void call();
  /// Moves an array that it returned to the destination. Throws Error if that is the wrong kind.
  void deliver() const;
  std::string explain() const;

 private:
  std::optional<Op> op_;
  Form form_;
  AnyView source_;
  AnyView destination_;
  ReverseOptions reverse_options_;
  ReduceOptions reduce_options_;
  std::optional<UserCall> user_;
  std::optional<AnyArray> returned_;
};

/// Throws InvalidArgument if there can be no such view.
AnyView view_of(Array<std::byte>& buffer, const Place& place);

/// A plain transfer, so that no kernel under test has a hand in what the judge sees.
void read_bytes(std::byte* to, const detail::RawView& from);

/// What the exception that is being handled means.
Outcome outcome_of_exception();

/// The reference, and the properties' targets. The command reaches a device through a worker.
class DeviceTarget final : public Target {
 public:
  DeviceTarget(std::string name, Device device);

  const std::string& name() const override { return name_; }
  const Declaration& declaration() const override { return declaration_; }
  Outcome run(const Case& c, const Memory& before, Memory& after) override;

 private:
  std::string name_;
  Device device_;
  Declaration declaration_;
};

}  // namespace flipfold::conformance
