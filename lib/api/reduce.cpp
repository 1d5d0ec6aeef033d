#include "flipfold/reduce.hpp"

#include "api/placement.hpp"
#include "core/text.hpp"

namespace flipfold {
namespace detail {
namespace {

Call planned(Op op, const RawView& destination, const RawView& source,
             const ReduceOptions& options) {
  const Backend& backend = common_backend(destination, source);
  const Reducing reducing = checked_reduction(op, source.layout(), options, destination.dtype());
  const Operands operands{destination.address(), source.address(),
                          checked_knobs(options, backend.info())};
  const Queue queue = checked_queue(options.queue, backend);
  check_destination(destination.layout(), reducing.type, reducing.shape);

  // The second stage of an exact sum reads what the first has written.
  const bool cannot_reread =
      options.exact && destination.size() != 0 && backend.is_write_only(destination.address());
  if (cannot_reread || overlap(destination, source) != Overlap::none) {
    const Layout dense(reducing.type, reducing.shape);
    return {plan_reduce(reducing, dense, source.layout()), operands, queue,
            plan_copy(destination.layout(), dense)};
  }
  return {plan_reduce(reducing, destination.layout(), source.layout()), operands, queue};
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
  const Reducing reducing = checked_reduction(op, source.layout(), options, result);
  Backend& backend = backend_of(source);
  const Knobs knobs = checked_knobs(options, backend.info());
  const Queue queue = checked_queue(options.queue, backend);
  backend.check_may_allocate(queue);
  RawArray array = allocate(backend, reducing.type, reducing.shape);
  Call call(plan_reduce(reducing, array.view.layout(), source.layout()),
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
  const detail::Reducing reducing = detail::checked_reduction(op, source, options, std::nullopt);
  return {reducing.type, reducing.shape};
}

}  // namespace flipfold
