#include "flipfold/reverse.hpp"

#include "api/placement.hpp"

namespace flipfold::detail {
namespace {

/// A call whose arguments have passed every check.
struct Call {
  const std::shared_ptr<Backend>& backend;
  Flips flips;
  Operands operands;
  Overlap overlap;
};

Call checked_call(const RawView& destination, const RawView& source,
                  const ReverseOptions& options) {
  const auto& backend = common_backend(destination, source);
  const Flips flips = checked_flips(source.shape(), options);
  check_destination(destination.layout(), source.layout().element(), source.shape());
  return {backend,
          flips,
          {destination.address(), source.address(), checked_knobs(options, backend->info())},
          overlap(destination, source)};
}

}  // namespace

void reverse(const RawView& destination, const RawView& source, const ReverseOptions& options) {
  const Call call = checked_call(destination, source, options);
  if (call.overlap == Overlap::partial) {
    const RawArray temporary = reversed(source, options);
    call.backend->run(plan_reverse(destination.layout(), temporary.view.layout(), {}, false),
                      {destination.address(), temporary.view.address(), call.operands.knobs});
    return;
  }
  call.backend->run(plan_reverse(destination.layout(), source.layout(), call.flips,
                                 call.overlap == Overlap::same_view),
                    call.operands);
}

RawArray reversed(const RawView& source, const ReverseOptions& options) {
  checked_flips(source.shape(), options);  // A bad argument should not cost an allocation.
  RawArray result = allocate(backend_of(source), source.layout().element(), source.shape());
  detail::reverse(result.view, source, options);
  return result;
}

std::string explain(const RawView& destination, const RawView& source,
                    const ReverseOptions& options) {
  const Call call = checked_call(destination, source, options);
  if (call.overlap == Overlap::partial) {
    const RawArray temporary = allocate(call.backend, source.layout().element(), source.shape());
    return explain(temporary.view, source, options) + "then: copy from that temporary\n";
  }
  const ReversePlan plan = plan_reverse(destination.layout(), source.layout(), call.flips,
                                        call.overlap == Overlap::same_view);
  return to_string(plan) + call.backend->explain(plan, call.operands);
}

}  // namespace flipfold::detail
