#pragma once

#include <array>
#include <memory>

#include "core/backend.hpp"

namespace flipfold::conformance {

/// Stands in front of a back end, and counts the kinds of plan that it is given.
class PlanCensus final : public detail::Backend {
 public:
  explicit PlanCensus(Device counted) : counted_(std::move(counted)) {}

  /// Prints the counts, and fails the test for each kind that never came.
  void expect_every_kind() const;

  void run(const detail::ReversePlan& plan, const detail::Operands& operands) override;
  void run(const detail::ReducePlan& plan, const detail::Operands& operands) override;

  const DeviceInfo& info() const override { return counted_.info(); }
  std::unique_ptr<detail::Buffer> allocate(std::int64_t bytes) override {
    return counted_.backend().allocate(bytes);
  }
  void write(detail::Address to, const void* from, std::int64_t bytes) override {
    counted_.backend().write(to, from, bytes);
  }
  void read(void* to, detail::Address from, std::int64_t bytes) override {
    counted_.backend().read(to, from, bytes);
  }
  void synchronize() override { counted_.synchronize(); }
  std::string explain(const detail::ReversePlan& plan,
                      const detail::Operands& operands) const override {
    return counted_.backend().explain(plan, operands);
  }
  std::string explain(const detail::ReducePlan& plan,
                      const detail::Operands& operands) const override {
    return counted_.backend().explain(plan, operands);
  }

 private:
  Device counted_;
  std::array<int, detail::move_kind_names.size()> move_kinds_{};
  std::array<int, detail::move_mode_names.size()> move_modes_{};
  std::array<int, detail::reduce_kind_names.size()> reduce_kinds_{};
};

}  // namespace flipfold::conformance
