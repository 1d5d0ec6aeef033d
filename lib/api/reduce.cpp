#include "flipfold/reduce.hpp"

#include "api/placement.hpp"
#include "core/text.hpp"

namespace flipfold {
namespace detail {
namespace {

Call planned(Op op, const RawView& destination, const RawView& source,
             const ReduceOptions& options) {
  const Backend& backend = common_backend(destination, source);
  const CheckedReduction checked =
      checked_reduction(op, source.layout(), options, destination.dtype());
  const Operands operands{destination.address(), source.address(),
                          checked_knobs(options, backend.info())};
  const Queue queue = checked_queue(options.queue, backend);
  check_destination(destination.layout(), checked.type, checked.shape);

  // The second stage of an exact sum reads what the first has written.
  const bool cannot_reread =
      options.exact && destination.size() != 0 && backend.is_write_only(destination.address());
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
  backend_of(source).run(planned(op, destination, source, options));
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
  Call call(plan_reduce(checked, array.view.layout(), source.layout()),
            {array.view.address(), source.address(), knobs}, queue);
  call.allocated = true;
  backend.run(call);
  return array;
}

PreparedCall prepare(Op op, const RawView& destination, const RawView& source,
                     const ReduceOptions& options) {
  Backend& backend = backend_of(source);
  return {backend, backend.prepare(planned(op, destination, source, options)), options.queue};
}

std::string explain(Op op, const RawView& destination, const RawView& source,
                    const ReduceOptions& options) {
  const Call call = planned(op, destination, source, options);
  return to_string(call) + backend_of(source).explain(call);
}

}  // namespace detail

Layout result_layout(Op op, const Layout& source, const ReduceOptions& options) {
  const detail::CheckedReduction checked =
      detail::checked_reduction(op, source, options, std::nullopt);
  return {checked.type, checked.shape};
}

}  // namespace flipfold
