#include "flipfold/reverse.hpp"

#include "api/placement.hpp"
#include "cpu/small_calls.hpp"

namespace flipfold::detail {
namespace {

/// The arguments of a call, once all are checked.
struct Arguments {
  Arguments(const RawView& destination, const RawView& source, const ReverseOptions& options)
      : backend(common_backend(destination, source)),
        flips(checked_flips(source.shape(), options)) {
    check_destination(destination.layout(), source.layout().element(), source.shape());
    knobs = checked_knobs(options, backend.info());
    queue = checked_queue(options.queue, backend);
  }

  Backend& backend;
  Flips flips;
  Knobs knobs;
  Queue queue;
};

Call planned(const Arguments& arguments, const RawView& destination, const RawView& source) {
  const auto& [backend, flips, knobs, queue] = arguments;
  const Operands operands{destination.address(), source.address(), knobs};
  const Overlap shared = overlap(destination, source);
  if (shared == Overlap::partial) {
    const Layout dense(source.layout().element(), source.shape());
    return {plan_reverse(dense, source.layout(), flips, false), operands, queue,
            plan_copy(destination.layout(), dense)};
  }
  return {plan_reverse(destination.layout(), source.layout(), flips, shared == Overlap::same_view),
          operands, queue};
}

}  // namespace

void reverse(const RawView& destination, const RawView& source, const ReverseOptions& options) {
  const Arguments arguments(destination, source, options);
  if (is_cpu(arguments.backend) && cpu::try_small_reverse(arguments.flips, destination, source))
    return;
  arguments.backend.run(planned(arguments, destination, source));
}

RawArray reversed(const RawView& source, const ReverseOptions& options) {
  checked_flips(source.shape(), options);  // A bad argument should not cost an allocation.
  Backend& backend = backend_of(source);
  backend.check_may_allocate(checked_queue(options.queue, backend));
  RawArray result = allocate(backend, source.layout().element(), source.shape());
  const Arguments arguments(result.view, source, options);
  if (is_cpu(backend) && cpu::try_small_reverse(arguments.flips, result.view, source))
    return result;
  Call call = planned(arguments, result.view, source);
  call.allocated = true;
  backend.run(call);
  return result;
}

PreparedCall prepare(const RawView& destination, const RawView& source,
                     const ReverseOptions& options) {
  Backend& backend = backend_of(source);
  return {backend, backend.prepare(planned({destination, source, options}, destination, source)),
          options.queue};
}

std::string explain(const RawView& destination, const RawView& source,
                    const ReverseOptions& options) {
  const Call call = planned({destination, source, options}, destination, source);
  return to_string(call) + backend_of(source).explain(call);
}

}  // namespace flipfold::detail
