// The exact sum of one array, on whichever device has it, with nothing rounded.
#pragma once

#include <memory>

#include "cpu/exact/exact_totals.hpp"
#include "flipfold/options.hpp"

namespace flipfold::detail {

/// For a result of this type and shape, which it checks. The totals are still to be settled.
std::shared_ptr<cpu::ExactTotals> unrounded_sum(const RawView& source, const ReduceOptions& options,
                                                DType type, const Shape& shape);

/// Each part of a complex element is an output.
std::int64_t outputs_of(DType type, const Shape& shape);

}  // namespace flipfold::detail
