// The operators of spec/custom.md, written as a user would write them.
#pragma once

#include <cstdint>
#include <memory>

#include "cases/case.hpp"
#include "flipfold/custom.hpp"

namespace flipfold::conformance {

/// Where the rows of a case with a `group` are, in bytes. It is also group_kernel.cl's `Arguments`.
struct GroupRows {
  std::int64_t out_offset;
  std::int64_t out_stride;
  std::int64_t in_offset;
  std::int64_t row_stride;
  std::int64_t term_stride;
  std::int64_t rows;
  std::int64_t terms;
  std::int64_t init;  ///< The case's `K`.
};

struct CaseOperator {
  std::shared_ptr<const detail::CustomReduction> erased;
  /// What group_kernel.cl does, on a team of OpenMP threads. Null if it gives a `u64`.
  void (*reduce_as_group)(std::byte* output, const std::byte* input, const GroupRows& rows,
                          const void* init, int threads);
};

/// With the case's `init`. Throws Unsupported for a size that the spec does not list.
CaseOperator operator_of(const Case& c);

}  // namespace flipfold::conformance
