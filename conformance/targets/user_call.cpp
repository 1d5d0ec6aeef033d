#include "targets/user_call.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "core/text.hpp"
#include "device/device_backend.hpp"
#include "flipfold/collectives.hpp"
#include "group_text.hpp"

namespace flipfold::conformance {

namespace device = detail::device;

UserCall::UserCall(const Case& c, const AnyView& source, const AnyView& destination)
    : case_(c),
      operator_(operator_of(c)),
      source_(source),
      second_(c.user == UserOperator::paired && source.rank() > 0
                  ? source.slice(0, 0, source.shape()[0], -1)
                  : source),
      destination_(destination),
      options_(reduce_options(c)) {}

void UserCall::compile() const {
  if (!case_.group) {
    (void)detail::prepare(custom_call(), destination_);
  } else if (driver() != nullptr) {
    group_kernel();
  }
}

std::optional<AnyArray> UserCall::call() const {
  if (case_.form == Form::allocating) return AnyArray(detail::reduced(custom_call()));
  if (case_.group) {
    call_as_group();
  } else {
    detail::reduce(custom_call(), destination_);
  }
  return std::nullopt;
}

std::string UserCall::explain() const {
  if (!case_.group) return detail::explain(custom_call(), destination_);
  return fmt::format("launch: one group of {}\n", fmt::join(*case_.group, "x"));
}

std::shared_ptr<device::Driver> UserCall::driver() const {
  const auto* const backend = dynamic_cast<device::DeviceBackend*>(source_.address().backend);
  return backend == nullptr ? nullptr : backend->driver();
}

device::Kernel& UserCall::group_kernel() const {
  const device::Traits& traits = driver()->traits();
  const std::int64_t size = element_count(*case_.group);
  const auto scratch_bytes = traits.queue_kind == Queue::Kind::cuda
                                 ? collectives::cuda_scratch_bytes
                                 : collectives::opencl_scratch_bytes;
  if (std::cmp_greater(scratch_bytes(case_.element.size, size), traits.local_bytes)) {
    throw Unsupported("the group's scratch is more than the device's local memory");
  }
  const detail::DeviceText& user = *operator_.erased->device_text();
  const std::string source = fmt::format(
      "#define HAS_F64 0\n#define SIZE {}\n#define JOINT {:d}\n#define HAS_INIT {:d}\n#define "
      "Value {}\n"
      "#define MAP(x) {}\n#define COMBINE {}\n{}{}{}{}",
      size, source_.shape()[1] != size, case_.init.has_value(), user.total_type, user.lift,
      user.combine, driver()->prelude(), collectives::source(), user.code,
      group_text::group_kernel_cl);

  static std::mutex mutex;
  // Never destroyed, since at exit a driver may go first.
  static auto* const kernels = new std::map<std::pair<std::shared_ptr<device::Driver>, std::string>,
                                            std::unique_ptr<device::Kernel>>;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<device::Kernel>& kernel = (*kernels)[{driver(), source}];
  if (kernel == nullptr) kernel = driver()->compile(source);
  if (size > kernel->max_block_size())
    throw Unsupported("the group is larger than this kernel allows");
  return *kernel;
}

void UserCall::call_as_group() const {
  // A collective checks nothing, so the same reduction by the library is asked to.
  (void)detail::explain(custom_call(), destination_);
  const detail::Address out = destination_.address();
  const detail::Address in = source_.address();
  const Strides& strides = source_.layout().byte_strides();
  const GroupRows rows{
      out.offset,         destination_.layout().byte_strides()[0],
      in.offset,          strides[0],
      strides[1],         source_.shape()[0],
      source_.shape()[1], case_.init ? std::get<std::int64_t>(case_.init->value()) : 0};
  Index shape = *case_.group;
  shape.resize(3, 1);
  if (driver() == nullptr) {
    operator_.reduce_as_group(out.host, in.host, rows, operator_.erased->init(),
                              static_cast<int>(element_count(shape)));
    return;
  }
  driver()->launch(group_kernel(),
                   {.grid = 1,
                    .block = static_cast<int>(shape[0]),
                    .output = out.memory,
                    .input = in.memory,
                    .arguments = std::as_bytes(std::span(&rows, 1)),
                    .block_y_z = {static_cast<int>(shape[1]), static_cast<int>(shape[2])}},
                   {});
}

}  // namespace flipfold::conformance
