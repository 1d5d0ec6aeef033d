#include "plan_census.hpp"

#include <gtest/gtest.h>

#include <iostream>

namespace flipfold::conformance {
namespace {

void expect_each(const char* what, const auto& names, const auto& counts) {
  std::cout << what << ":";
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::cout << " " << names[i] << " " << counts[i] << ";";
    EXPECT_GT(counts[i], 0) << "no case reached " << what << " of the kind '" << names[i] << "'";
  }
  std::cout << "\n";
}

}  // namespace

void PlanCensus::expect_every_kind() const {
  expect_each("moves", detail::move_kind_names, move_kinds_);
  expect_each("modes", detail::move_mode_names, move_modes_);
  expect_every_reduction();
}

void PlanCensus::expect_every_reduction() const {
  expect_each("reductions", detail::reduce_kind_names, reduce_kinds_);
}

void PlanCensus::run(const detail::Call& call) {
  if (const auto* const plan = std::get_if<detail::ReducePlan>(&call.plan)) {
    if (plan->outputs() * plan->terms() > 0) ++reduce_kinds_[static_cast<std::size_t>(plan->kind)];
  } else if (const auto* const reverse = std::get_if<detail::ReversePlan>(&call.plan)) {
    for (const detail::Move& move : reverse->moves) {
      ++move_kinds_[static_cast<std::size_t>(move.kind)];
      ++move_modes_[static_cast<std::size_t>(move.mode)];
    }
  }
  counted_.backend().run(call);
}

}  // namespace flipfold::conformance
