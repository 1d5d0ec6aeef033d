#include "flipfold/reduce.hpp"

#include "api/placement.hpp"
#include "core/text.hpp"

namespace flipfold {
namespace detail {
namespace {

/// A call whose arguments have passed every check.
struct Call {
  const std::shared_ptr<Backend>& backend;
  Reducing reducing;
  Operands operands;
};

Call checked_call(Op op, const RawView& destination, const RawView& source,
                  const ReduceOptions& options) {
  const auto& backend = common_backend(destination, source);
  Call call{backend,
            checked_reduction(op, source.layout(), options, destination.dtype()),
            {destination.address(), source.address(), checked_knobs(options, backend->info())}};
  check_destination(destination.layout(), call.reducing.type, call.reducing.shape);
  return call;
}

}  // namespace

void reduce(Op op, const RawView& destination, const RawView& source,
            const ReduceOptions& options) {
  const Call call = checked_call(op, destination, source, options);
  if (overlap(destination, source) != Overlap::none) {
    const RawArray temporary = reduced(op, destination.dtype(), source, options);
    call.backend->run(plan_reverse(destination.layout(), temporary.view.layout(), {}, false),
                      {destination.address(), temporary.view.address(), call.operands.knobs});
    return;
  }
  call.backend->run(plan_reduce(call.reducing, destination.layout(), source.layout()),
                    call.operands);
}

RawArray reduced(Op op, std::optional<DType> result, const RawView& source,
                 const ReduceOptions& options) {
  if (result && options.dtype && result != options.dtype) {
    refuse("dtype is ", name(*options.dtype), ", but this call returns ", name(*result),
           "; name the C++ type instead, as in flipfold::", name(op), ".as<double>(...)");
  }
  const Reducing reducing = checked_reduction(op, source.layout(), options, result);
  const auto& backend = backend_of(source);
  const Knobs knobs = checked_knobs(options, backend->info());
  RawArray array = allocate(backend, reducing.type, reducing.shape);
  backend->run(plan_reduce(reducing, array.view.layout(), source.layout()),
               {array.view.address(), source.address(), knobs});
  return array;
}

std::string explain(Op op, const RawView& destination, const RawView& source,
                    const ReduceOptions& options) {
  const Call call = checked_call(op, destination, source, options);
  if (overlap(destination, source) != Overlap::none) {
    const RawArray temporary = allocate(call.backend, call.reducing.type, call.reducing.shape);
    return explain(op, temporary.view, source, options) + "then: copy from that temporary\n";
  }
  const ReducePlan plan = plan_reduce(call.reducing, destination.layout(), source.layout());
  return to_string(plan) + call.backend->explain(plan, call.operands);
}

}  // namespace detail

Layout result_layout(Op op, const Layout& source, const ReduceOptions& options) {
  const detail::Reducing reducing = detail::checked_reduction(op, source, options, std::nullopt);
  return {reducing.type, reducing.shape};
}

}  // namespace flipfold
