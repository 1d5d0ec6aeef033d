#include "flipfold/reduce.hpp"

#include "api/placement.hpp"
#include "core/text.hpp"
#include "cpu/small_calls.hpp"

namespace flipfold {
namespace detail {
namespace {

/// The arguments of a call with a destination, once all are checked.
struct Arguments {
  Arguments(Op op, const RawView& destination, const RawView& source, const ReduceOptions& options)
      : backend(common_backend(destination, source)),
        checked(checked_reduction(op, source.layout(), options, destination.dtype())),
        knobs(checked_knobs(options, backend.info())),
        queue(checked_queue(options.queue, backend)) {
    check_destination(destination.layout(), checked.type, checked.shape);
  }

  Backend& backend;
  CheckedReduction checked;
  Knobs knobs;
  Queue queue;
};

Call planned(const Arguments& arguments, const RawView& destination, const RawView& source) {
  const auto& [backend, checked, knobs, queue] = arguments;
  const Operands operands{destination.address(), source.address(), knobs};
  // The second stage of an exact sum reads what the first has written.
  const bool cannot_reread = checked.recipe.exact && destination.size() != 0 &&
                             backend.is_write_only(destination.address());
  if (cannot_reread || overlap(destination, source) != Overlap::none) {
    const Layout dense(checked.type, checked.shape);
    return {plan_reduce(checked, dense, source.layout()), operands, queue,
            plan_copy(destination.layout(), dense)};
  }
  return {plan_reduce(checked, destination.layout(), source.layout()), operands, queue};
}

}  // namespace

void reduce(Op op, const RawView& destination, const RawView& source,
            const ReduceOptions& options) {
  const Arguments arguments(op, destination, source, options);
  if (is_cpu(arguments.backend) &&
      cpu::try_small_reduce(arguments.checked.recipe, destination, source))
    return;
  arguments.backend.run(planned(arguments, destination, source));
}

RawArray reduced(Op op, std::optional<DType> result, const RawView& source,
                 const ReduceOptions& options) {
  if (result && options.dtype && result != options.dtype) {
    refuse("dtype is ", name(*options.dtype), ", but this call returns ", name(*result),
           "; name the C++ type instead, as in flipfold::", name(op), ".as<double>(...)");
  }
  const CheckedReduction checked = checked_reduction(op, source.layout(), options, result);
  Backend& backend = backend_of(source);
  const Knobs knobs = checked_knobs(options, backend.info());
  const Queue queue = checked_queue(options.queue, backend);
  backend.check_may_allocate(queue);
  RawArray array = allocate(backend, checked.type, checked.shape);
  if (is_cpu(backend) && cpu::try_small_reduce(checked.recipe, array.view, source)) return array;
  Call call(plan_reduce(checked, array.view.layout(), source.layout()),
            {array.view.address(), source.address(), knobs}, queue);
  call.allocated = true;
  backend.run(call);
  return array;
}

PreparedCall prepare(Op op, const RawView& destination, const RawView& source,
                     const ReduceOptions& options) {
  Backend& backend = backend_of(source);
  return {backend,
          backend.prepare(planned({op, destination, source, options}, destination, source)),
          options.queue};
}

std::string explain(Op op, const RawView& destination, const RawView& source,
                    const ReduceOptions& options) {
  const Call call = planned({op, destination, source, options}, destination, source);
  return to_string(call) + backend_of(source).explain(call);
}

}  // namespace detail

Layout result_layout(Op op, const Layout& source, const ReduceOptions& options) {
  const detail::CheckedReduction checked =
      detail::checked_reduction(op, source, options, std::nullopt);
  return {checked.type, checked.shape};
}

}  // namespace flipfold
