#include "c/arguments.hpp"

#include <span>

#include "flipfold/dlpack_types.hpp"

namespace flipfold::detail::c {
namespace {

/// No struct of options will be this large, so such a size was never set.
constexpr std::size_t most_struct_size = 4096;

static_assert(FLIPFOLD_MAX_RANK == max_rank);
static_assert(FLIPFOLD_NORM == static_cast<int>(Op::norm) &&
                  FLIPFOLD_NORM + 1 == operator_facts.size(),
              "flipfold.h must name every operator");

Dims dims_of(const std::int64_t* dims, std::int64_t count) {
  if (count < 0 || count > max_rank)
    refuse("dim_count is ", count, ", but must be from 0 to ", max_rank);
  if (dims == nullptr && count != 0) refuse("dims is null, but dim_count is ", count);
  return dims == nullptr ? Dims::all() : Dims(std::span(dims, static_cast<std::size_t>(count)));
}

DType number_type(const char* name, DLDataType type) {
  const DType found = dlpack::element_of(type.code, type.bits).dtype;
  if (found == DType::opaque || type.lanes != 1) {
    refuse(name, " has code ", int{type.code}, ", ", int{type.bits}, " bits and ", type.lanes,
           " lanes, which is not a type of number that flipfold has");
  }
  return found;
}

template <std::size_t Candidate = 0>
Scalar scalar_at(const void* number, DType type) {
  if constexpr (Candidate + 1 < std::tuple_size_v<NumberTypes>) {
    if (static_cast<std::size_t>(type) != Candidate) return scalar_at<Candidate + 1>(number, type);
  }
  using Number = std::tuple_element_t<Candidate, NumberTypes>;
  if constexpr (std::is_same_v<Number, bool>) {
    return *static_cast<const std::uint8_t*>(number) != 0;
  } else {
    return *static_cast<const Number*>(number);
  }
}

std::optional<std::int64_t> knob(std::int64_t value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

}  // namespace

void check_struct_size(const void* given, std::size_t size, std::size_t least, std::size_t known) {
  if (size < least || size > most_struct_size)
    refuse("struct_size is ", size, ", but must be the sizeof the options, such as ", known);
  const auto* const bytes = static_cast<const unsigned char*>(given);
  if (std::any_of(bytes + std::min(known, size), bytes + size, [](int byte) { return byte != 0; }))
    throw Unsupported("options sets a member that is newer than this release of flipfold");
}

Op op_of(flipfold_op op) {
  if (op < 0 || op >= std::ssize(operator_facts))
    refuse("op is ", op, ", but this release has those from 0 to ", operator_facts.size() - 1);
  return static_cast<Op>(op);
}

CallersPool::CallersPool(const flipfold_thread_pool& pool) : pool_(pool) {
  if (pool.parallel_for == nullptr || pool.concurrency < 1)
    refuse("pool needs a parallel_for, and a concurrency of at least 1");
}

void CallersPool::parallel_for(int count, const std::function<void(int)>& task) {
  const auto* pointer = &task;
  const auto run = [](void* work, std::int32_t i) { (**static_cast<decltype(pointer)*>(work))(i); };
  pool_.parallel_for(pool_.context, count, run, static_cast<void*>(&pointer));
}

Queue Arguments::queue_of(void* handle, DLDevice device) {
  if (handle == nullptr) return {};
  return {device.device_type == kDLOpenCL ? Queue::Kind::opencl : Queue::Kind::cuda, handle};
}

RawView Arguments::view(const char* name, const DLTensor* tensor, bool writable) const {
  if (tensor == nullptr) refuse(name, " is null");
  const dlpack::Tensor fields = dlpack::fields_of(*tensor);
  const bool is_opencl = fields.device_type == dlpack::opencl;
  if (is_opencl && device_ == nullptr)
    refuse(name, " is an OpenCL buffer, so the options need a device");
  try {
    return dlpack::view(fields, is_opencl ? &device_->device.backend() : nullptr, writable);
  } catch (const InvalidArgument& error) {
    refuse(name, ": ", error.what());
  }
}

AnyConstView Arguments::input(const char* name, const DLTensor* tensor) const {
  const RawView raw = view(name, tensor, false);
  return {raw.address(), raw.layout()};
}

AnyView Arguments::output(const char* name, const DLTensor* tensor) const {
  const RawView raw = view(name, tensor, true);
  return {raw.address(), raw.layout()};
}

void Arguments::set_knobs(auto& options, const auto& given) {
  options.items_per_thread = knob(given.items_per_thread);
  options.block_size = knob(given.block_size);
  options.threads = knob(given.threads);
  options.pool = pool_ ? &*pool_ : nullptr;
  options.queue = queue_;
}

ReverseOptions Arguments::options(const flipfold_reverse_options& given) {
  ReverseOptions options{.dims = dims_of(given.dims, given.dim_count)};
  if (given.range != nullptr) options.range = Range(given.range[0], given.range[1]);
  set_knobs(options, given);
  return options;
}

Rot90Options Arguments::options(const flipfold_rot90_options& given, std::int64_t turns) {
  Rot90Options options{.turns = turns};
  if (given.dims != nullptr) options.dims = {given.dims[0], given.dims[1]};
  set_knobs(options, given);
  return options;
}

ReduceOptions Arguments::options(const flipfold_reduce_options& given) {
  if (given.map < 0 || given.map >= std::ssize(map_names))
    refuse("map is ", given.map, ", but this release has those from 0 to ", map_names.size() - 1);
  ReduceOptions options{.dims = dims_of(given.dims, given.dim_count),
                        .keepdims = given.keepdims != 0,
                        .map = static_cast<Map>(given.map),
                        .exact = given.exact != 0,
                        .skip_nan = given.skip_nan != 0,
                        .batch_invariant = given.batch_invariant != 0};
  if (given.init != nullptr)
    options.init = scalar_at(given.init, number_type("init_type", given.init_type));
  if (given.dtype.bits != 0) options.dtype = number_type("dtype", given.dtype);
  if (given.correction != 0) options.correction = given.correction;
  if (given.where != nullptr) options.where = input("where", given.where);
  if (given.weights != nullptr) options.weights = input("weights", given.weights);
  if (given.segments != nullptr) options.segments = input("segments", given.segments);
  if (given.indices != nullptr) options.indices = output("indices", given.indices);
  set_knobs(options, given);
  return options;
}

}  // namespace flipfold::detail::c
