// The functions of flipfold.h.
#include "c/arguments.hpp"
#include "c/status.hpp"
#include "flipfold/dlpack_types.hpp"
#include "flipfold/flipfold.hpp"
#include "flipfold/opencl.hpp"

using flipfold::detail::refuse;
using flipfold::detail::c::Arguments;
using flipfold::detail::c::current;
using flipfold::detail::c::guarded;
using flipfold::detail::c::op_of;

flipfold_status flipfold_reverse(const DLTensor* destination, const DLTensor* source,
                                 const flipfold_reverse_options* options) {
  return guarded([&] {
    const auto given = current(options);
    Arguments arguments(source, given);
    flipfold::reverse(arguments.output("destination", destination), arguments.source(),
                      arguments.options(given));
  });
}

flipfold_status flipfold_rot90(const DLTensor* destination, const DLTensor* source, int64_t turns,
                               const flipfold_rot90_options* options) {
  return guarded([&] {
    const auto given = current(options);
    Arguments arguments(source, given);
    flipfold::rot90(arguments.output("destination", destination), arguments.source(),
                    arguments.options(given, turns));
  });
}

flipfold_status flipfold_reduce(flipfold_op op, const DLTensor* destination, const DLTensor* source,
                                const flipfold_reduce_options* options) {
  return guarded([&] {
    const auto given = current(options);
    Arguments arguments(source, given);
    flipfold::reduce(op_of(op), arguments.output("destination", destination), arguments.source(),
                     arguments.options(given));
  });
}

flipfold_status flipfold_result_shape(flipfold_op op, const DLTensor* source,
                                      const flipfold_reduce_options* options, DLDataType* dtype,
                                      int32_t* ndim, int64_t shape[FLIPFOLD_MAX_RANK]) {
  return guarded([&] {
    if (dtype == nullptr || ndim == nullptr || shape == nullptr)
      refuse("dtype, ndim or shape is null, but each must point at room for its answer");
    const auto given = current(options);
    Arguments arguments(source, given);
    const flipfold::Layout result =
        flipfold::result_layout(op_of(op), arguments.source().layout(), arguments.options(given));
    *dtype = flipfold::detail::dlpack::data_type_of<DLDataType>(result.element().dtype);
    *ndim = result.rank();
    std::copy(result.shape().begin(), result.shape().end(), shape);
  });
}

flipfold_status flipfold_device_from_opencl_queue(void* queue, flipfold_device** device) {
  return guarded([&] {
    if (queue == nullptr || device == nullptr) refuse("queue or device is null");
    *device = new flipfold_device{flipfold::opencl::device(static_cast<_cl_command_queue*>(queue))};
  });
}

void flipfold_device_release(flipfold_device* device) { delete device; }
