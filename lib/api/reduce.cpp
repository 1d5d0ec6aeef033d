#include "flipfold/reduce.hpp"

#include <bit>

#include "api/placement.hpp"
#include "core/text.hpp"
#include "cpu/segments/offsets.hpp"
#include "cpu/small_calls.hpp"

namespace flipfold {
namespace detail {
namespace {

/// Calls `visit(name, view)` for each input that is an option.
void for_each_side(const CheckedReduction& checked, const auto& visit) {
  if (checked.where) visit("where", checked.where);
  if (checked.weights) visit("weights", checked.weights);
  if (checked.segments) visit("segments", checked.segments);
}

/// Unlike `overlap`, it also takes a view that is on the host, and one that is not.
bool shares_bytes(const RawView& a, const RawView& b) {
  return same_device(a, b) && overlap(a, b) != Overlap::none;
}

/// A call's arguments, once all but the destination are checked.
struct Arguments {
  Arguments(Op op, const RawView& from, const ReduceOptions& options, std::optional<DType> result)
      : source(from),
        backend(backend_of(source)),
        checked(checked_reduction(op, source.layout(), options, result)),
        knobs(checked_knobs(options, backend.info())),
        queue(checked_queue(options.queue, backend)) {
    if (checked.where) require_beside("where", *checked.where, source);
    if (checked.weights) require_beside("weights", *checked.weights, source);
    if (checked.indices) require_beside("indices", *checked.indices, source);
    if (checked.segments && !on_host(*checked.segments))
      require_beside("segments", *checked.segments, source);
  }

  bool uploads_offsets() const {
    return checked.segments && !same_device(*checked.segments, source);
  }

  const RawView& source;
  Backend& backend;
  CheckedReduction checked;
  Knobs knobs;
  Queue queue;
};

void check_outputs(const Arguments& arguments, const RawView& destination) {
  const CheckedReduction& checked = arguments.checked;
  require_beside("destination", destination, arguments.source);
  check_destination(destination.layout(), checked.type, checked.shape);
  if (!checked.indices) return;
  const auto require_apart = [&](std::string_view other, const RawView& view) {
    if (shares_bytes(*checked.indices, view))
      refuse("indices overlaps ", other, ", but must have memory of its own");
  };
  require_apart("the source", arguments.source);
  require_apart("the destination", destination);
  for_each_side(checked, [&](const char* name, const auto& side) { require_apart(name, *side); });
}

Call planned(const Arguments& arguments, const RawView& destination) {
  const auto& [source, backend, checked, knobs, queue] = arguments;
  const auto address = [](const auto& side) { return side ? side->address() : Address(); };
  const Operands operands{
      destination.address(),    source.address(),       knobs,
      address(checked.weights), address(checked.where), address(checked.segments),
      address(checked.indices)};
  // The second stage of an exact sum reads what the first has written.
  bool needs_temporary = checked.recipe.exact && destination.size() != 0 &&
                         backend.is_write_only(destination.address());
  for_each_side(checked, [&](const char* /*name*/, const OptionalInput& side) {
    needs_temporary = needs_temporary || shares_bytes(destination, *side);
  });
  if (needs_temporary || overlap(destination, source) != Overlap::none) {
    const Layout dense(checked.type, checked.shape);
    return {plan_reduce(checked, dense, source.layout()), operands, queue,
            plan_copy(destination.layout(), dense)};
  }
  return {plan_reduce(checked, destination.layout(), source.layout()), operands, queue};
}

/// Checks offsets that are on the host, and replaces them by a copy on the source's device.
void upload_offsets(Arguments& arguments) {
  CheckedReduction& checked = arguments.checked;
  const AnyConstView offsets = *checked.segments;
  cpu::check_offsets({offsets.address().host, offsets.layout().byte_strides()[0]}, offsets.size(),
                     arguments.source.shape()[std::countr_zero(checked.dims)],
                     cpu::Team(arguments.knobs, 1));
  arguments.backend.check_may_allocate(arguments.queue);
  AnyArray uploaded(allocate(arguments.backend, DType::i64, offsets.shape()));
  flipfold::copy(uploaded, offsets);
  checked.segments = std::move(uploaded);
}

void run(Arguments& arguments, const RawView& destination, bool allocated) {
  if (is_cpu(arguments.backend) &&
      cpu::try_small_reduce(arguments.checked.recipe, destination, arguments.source))
    return;
  if (arguments.uploads_offsets()) upload_offsets(arguments);
  Call call = planned(arguments, destination);
  call.allocated = allocated;
  arguments.backend.run(call);
}

}  // namespace

void options_2::reduce(Op op, const RawView& destination, const RawView& source,
                       const ReduceOptions& options) {
  Arguments arguments(op, source, options, destination.dtype());
  check_outputs(arguments, destination);
  run(arguments, destination, false);
}

RawArray options_2::reduced(Op op, std::optional<DType> result, const RawView& source,
                            const ReduceOptions& options) {
  if (result && options.dtype && result != options.dtype) {
    refuse("dtype is ", name(*options.dtype), ", but this call returns ", name(*result),
           "; name the C++ type instead, as in flipfold::", name(op), ".as<double>(...)");
  }
  Arguments arguments(op, source, options, result);
  arguments.backend.check_may_allocate(arguments.queue);
  RawArray array = allocate(arguments.backend, arguments.checked.type, arguments.checked.shape);
  if (options.indices) check_outputs(arguments, array.view);
  run(arguments, array.view, true);
  return array;
}

PreparedCall options_2::prepare(Op op, const RawView& destination, const RawView& source,
                                const ReduceOptions& options) {
  const Arguments arguments(op, source, options, destination.dtype());
  check_outputs(arguments, destination);
  for_each_side(arguments.checked, [](const char* name, const OptionalInput& side) {
    if (side.owns_elements())
      refuse(name, " is a temporary, which a prepared call would outlive; give the array a name");
  });
  if (arguments.uploads_offsets()) {
    refuse(
        "segments is on the host, but a prepared call reads it each time that it runs, so it "
        "must be on ",
        arguments.backend.info().id);
  }
  return {arguments.backend, arguments.backend.prepare(planned(arguments, destination)),
          options.queue};
}

std::string options_2::explain(Op op, const RawView& destination, const RawView& source,
                               const ReduceOptions& options) {
  const Arguments arguments(op, source, options, destination.dtype());
  check_outputs(arguments, destination);
  const Call call = planned(arguments, destination);
  return to_string(call) + arguments.backend.explain(call);
}

}  // namespace detail

Layout options_2::result_layout(Op op, const Layout& source, const ReduceOptions& options) {
  const detail::CheckedReduction checked =
      detail::checked_reduction(op, source, options, std::nullopt);
  return {checked.type, checked.shape};
}

}  // namespace flipfold
