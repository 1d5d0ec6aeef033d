#include "api/placement.hpp"
#include "core/text.hpp"
#include "flipfold/custom_erased.hpp"

namespace flipfold::detail {
namespace {

/// A call's arguments, all checked except the destination.
struct Checked {
  explicit Checked(const CustomCall& call)
      : backend(backend_of(call.x)),
        dims(check_custom(call)),
        shape(result_shape(source_shape(call), dims, call.options.keepdims)),
        knobs(checked_knobs(call.options, backend.info())),
        queue(checked_queue(call.options.queue, backend)) {
    if (!same_device(call.x, call.y)) {
      refuse("second source is on ", backend_of(call.y).info().id, " and the first on ",
             backend.info().id, ", but they must be on one device; see flipfold::copy");
    }
  }

  Backend& backend;
  DimSet dims;
  Shape shape;
  Knobs knobs;
  Queue queue;
};

Call planned(const CustomCall& call, const RawView& destination) {
  const Checked checked(call);
  const Signature& types = call.reduction->signature();
  common_backend(destination, call.x);
  check_destination(destination.layout(), types.result().element, checked.shape);
  check_values("destination", destination, types.result());
  const Operands operands{destination.address(), call.x.address(), checked.knobs, call.y.address()};
  if (overlap(destination, call.x) == Overlap::none &&
      overlap(destination, call.y) == Overlap::none) {
    return {plan_custom(call, checked.dims, destination.layout()), operands, checked.queue};
  }
  if (!types.bytewise)
    refuse("destination overlaps the source, which only a trivially copyable type may");
  const Layout dense(types.result().element, checked.shape);
  return {plan_custom(call, checked.dims, dense), operands, checked.queue,
          plan_copy(destination.layout(), dense)};
}

}  // namespace

Shape result_shape(const CustomCall& call) { return Checked(call).shape; }

void reduce(const CustomCall& call, const RawView& destination) {
  backend_of(call.x).run(planned(call, destination));
}

RawArray reduced(const CustomCall& call) {
  const Checked checked(call);
  checked.backend.check_may_allocate(checked.queue);
  RawArray array =
      allocate(checked.backend, call.reduction->signature().result().element, checked.shape);
  Call planned_call = planned(call, array.view);
  planned_call.allocated = true;
  checked.backend.run(planned_call);
  return array;
}

PreparedCall prepare(const CustomCall& call, const RawView& destination) {
  Backend& backend = backend_of(call.x);
  return {backend, backend.prepare(planned(call, destination)), call.options.queue};
}

std::string explain(const CustomCall& call, const RawView& destination) {
  const Call planned_call = planned(call, destination);
  return to_string(planned_call) + backend_of(call.x).explain(planned_call);
}

}  // namespace flipfold::detail
