#include "generators/kernel_cases.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "targets/device_target.hpp"
#include "targets/user_operators.hpp"

namespace flipfold::conformance {
namespace {

/// About what a kernel gets in a whole library.
constexpr Budget lean{
    .seconds = 0.6, .seconds_per_call = 3e-4, .largest = 1 << 25, .least_cases = 32};

TEST(KernelCases, AreValidAndDeclaredInEveryForm) {
  const std::vector<Support> all{Support(everything(Device::cpu().info()))};
  constexpr Budget least{
      .seconds = 0.01, .seconds_per_call = 3e-4, .largest = 1 << 14, .least_cases = 8};
  for (const std::optional<Op>& op : all_ops()) {
    for (const Kernel& kernel : declared_kernels(op, all)) {
      std::set<Form> forms;
      for (const ClauseCase& one : kernel_cases(kernel, least, Rng(0))) {
        const Case c = parse_case(to_string(one.call));
        ASSERT_TRUE(all[0].allows(c) && invalid_arguments(c, INT32_MAX).empty()) << to_string(c);
        ASSERT_NO_THROW(if (c.user) operator_of(c)) << to_string(c);
        ASSERT_TRUE(may_check(kernel, one.clause)) << one.clause << " " << to_string(c);
        forms.insert(c.form);
      }
      EXPECT_EQ(forms.size(), kernel.signatures[0].forms.size()) << kernel.name();
    }
  }
}

TEST(KernelCases, AreOnlyForClausesThatTheirKernelMayCheck) {
  const std::vector<Support> line{Support(everything(Device::cpu().info()) + " types=bool,f16")};
  constexpr Budget budget{.seconds = 0.1, .seconds_per_call = 3e-4, .largest = 1 << 18};
  for (const std::optional<Op>& op : all_ops()) {
    std::vector<Kernel> kernels = declared_kernels(op, line);
    for (const Kernel& kernel : selecting(kernels)) kernels.push_back(kernel);
    for (const Kernel& kernel : kernels) {
      for (const ClauseCase& one : kernel_cases(kernel, budget, Rng(0)))
        ASSERT_TRUE(may_check(kernel, one.clause)) << one.clause << " " << to_string(one.call);
    }
  }
}

TEST(KernelCases, SelectAmongMillionsOfTermsOnEverySeed) {
  const std::vector<Support> line{Support("ops=sum types=u32 features=where,weights,segments")};
  for (const Kernel& kernel : selecting(declared_kernels(Op::sum, line))) {
    for (std::uint64_t seed = 910'015; seed < 910'025; ++seed) {
      std::array<std::int64_t, 2> most_terms{};  // Without segments, and with them.
      for (const ClauseCase& one : kernel_cases(kernel, lean, Rng(seed))) {
        std::int64_t& most = most_terms[one.call.segments.empty() ? 0 : 1];
        most = std::max(most, element_count(reduced_shape(one.call)));
      }
      EXPECT_GT(std::ranges::min(most_terms), 1 << 20) << kernel.name() << " " << seed;
    }
  }
}

TEST(KernelCases, OfATargetThatCompilesFitInMemoryAndAreQuickToJudge) {
  const std::vector<Support> all{Support(everything(Device::cpu().info()))};
  Budget compiling = lean;
  compiling.kinds_of_call = 1;
  for (const std::optional<Op>& op : {std::optional<Op>(), std::optional(Op::sum)}) {
    for (const Kernel& kernel : declared_kernels(op, all)) {
      for (const ClauseCase& one : kernel_cases(kernel, compiling, Rng(0))) {
        EXPECT_LE(bytes_of(one.call), 6e8) << to_string(one.call);
        EXPECT_LT(cost_of(one.call, compiling), 3) << to_string(one.call);
      }
    }
  }
}

TEST(KernelCases, OfANewOperatorAreOnlyForALineThatNamesIt) {
  const std::vector<Support> silent{Support("types=f32")};
  const std::vector<Support> naming{Support("ops=logsumexp types=f32")};
  EXPECT_EQ(declared_kernels(Op::bit_xor, std::vector{Support("types=i32")}).size(), 4U);
  EXPECT_EQ(declared_kernels(Op::logsumexp, silent).size(), 0U);
  EXPECT_EQ(declared_kernels(Op::logsumexp, naming).size(), 4U);
}

TEST(KernelCases, HaveManyTermsAndManyOutputsOnALeanBudget) {
  const std::vector<Support> line{Support("ops=max types=f32 forms=alloc layouts=dense")};
  const std::vector<Kernel> kernels = declared_kernels(Op::max, line);
  ASSERT_EQ(kernels.size(), path_names.size());
  for (const Kernel& kernel : kernels) {
    std::int64_t terms = 0;
    std::int64_t outputs = 0;
    for (const ClauseCase& one : kernel_cases(kernel, lean, Rng(0))) {
      terms = std::max(terms, element_count(reduced_shape(one.call)));
      outputs = std::max(outputs, element_count(destination_shape(one.call)));
    }
    EXPECT_GT(terms, 1 << 24) << kernel.name();
    EXPECT_GT(outputs, kernel.path == Path::whole ? 0 : 1 << 22) << kernel.name();
  }
}

}  // namespace
}  // namespace flipfold::conformance
