#include "flipfold/reverse.hpp"

#include "api/placement.hpp"

namespace flipfold::detail {
namespace {

Call planned(const RawView& destination, const RawView& source, const ReverseOptions& options) {
  const Backend& backend = common_backend(destination, source);
  const Flips flips = checked_flips(source.shape(), options);
  check_destination(destination.layout(), source.layout().element(), source.shape());
  const Operands operands{destination.address(), source.address(),
                          checked_knobs(options, backend.info())};
  const Queue queue = checked_queue(options.queue, backend);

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
  backend_of(source).run(planned(destination, source, options));
}

RawArray reversed(const RawView& source, const ReverseOptions& options) {
  checked_flips(source.shape(), options);  // A bad argument should not cost an allocation.
  Backend& backend = backend_of(source);
  backend.check_may_allocate(checked_queue(options.queue, backend));
  RawArray result = allocate(backend, source.layout().element(), source.shape());
  Call call = planned(result.view, source, options);
  call.allocated = true;
  backend.run(call);
  return result;
}

PreparedCall prepare(const RawView& destination, const RawView& source,
                     const ReverseOptions& options) {
  Backend& backend = backend_of(source);
  return {backend, backend.prepare(planned(destination, source, options)), options.queue};
}

std::string explain(const RawView& destination, const RawView& source,
                    const ReverseOptions& options) {
  const Call call = planned(destination, source, options);
  return to_string(call) + backend_of(source).explain(call);
}

}  // namespace flipfold::detail
