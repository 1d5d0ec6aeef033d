#include "targets/device_target.hpp"

#include <algorithm>

#include "core/backend.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {

BoundCase::BoundCase(const Case& c, const Memory& memory,
                     const std::function<AnyView(const Place&)>& view_of)
    : op_(c.op),
      form_(c.form),
      source_(view_of(memory.source)),
      destination_(view_of(memory.destination)),
      reverse_options_(reverse_options(c)),
      reduce_options_(reduce_options(c)) {
  if (c.user) user_.emplace(c, source_, destination_);
  if (memory.where) reduce_options_.where = view_of(*memory.where);
  if (memory.weights) reduce_options_.weights = view_of(*memory.weights);
  if (memory.indices) reduce_options_.indices = view_of(*memory.indices);
  if (!memory.segments) return;
  reduce_options_.segments = view_of(*memory.segments);
  // Only offsets on the host are refused.
  if (std::ranges::count(invalid_arguments(c, INT32_MAX), "segments") != 0)
    reduce_options_.segments = segment_offsets(c);
}

void BoundCase::compile() const {
  try {
    if (user_) return user_->compile();
    (void)(op_ ? prepare_reduce(*op_, destination_, source_, reduce_options_)
               : prepare_reverse(destination_, source_, reverse_options_));
  } catch (const InvalidArgument&) {
    return;
  }
}

void BoundCase::call() {
  returned_.reset();
  if (user_) {
    returned_ = user_->call();
  } else if (form_ == Form::allocating) {
    returned_ = op_ ? reduce(*op_, source_, reduce_options_) : reversed(source_, reverse_options_);
  } else if (op_) {
    reduce(*op_, destination_, source_, reduce_options_);
  } else if (form_ == Form::in_place) {
    reverse(source_, reverse_options_);
  } else {
    reverse(destination_, source_, reverse_options_);
  }
}

void BoundCase::deliver() const {
  if (!returned_) return;
  const AnyConstView array = returned_->view();
  if (array.layout().element() != destination_.layout().element() ||
      array.shape() != destination_.shape() || !array.layout().is_dense()) {
    throw Error(detail::concat("returned ", to_string(array.layout().element()),
                               to_string(array.shape()), ", not a dense ",
                               to_string(destination_.layout().element()),
                               to_string(destination_.shape())));
  }
  if (array.size() == 0) return;
  Block bytes(array.layout().high());
  read_bytes(bytes.data(), array);
  destination_.address().backend->write(destination_.address(), bytes.data(),
                                        array.layout().high());
}

std::string BoundCase::explain() const {
  if (user_) return user_->explain();
  return op_ ? explain_reduce(*op_, destination_, source_, reduce_options_)
             : explain_reverse(destination_, source_, reverse_options_);
}

AnyView view_of(Array<std::byte>& buffer, const Place& place) {
  return buffer.view().reinterpret(Layout(place.element, place.shape, place.strides), place.first);
}

void read_bytes(std::byte* to, const detail::RawView& from) {
  if (from.size() != 0) from.address().backend->read(to, from.address(), from.layout().high());
}

Outcome outcome_of_exception() {
  using enum Outcome::Status;
  try {
    throw;
  } catch (const InvalidArgument& error) {
    // A kernel may allow a smaller block than its device does, and the oracle cannot know that.
    const bool kernel_limit =
        std::string_view(error.what()).find("this kernel allows") != std::string_view::npos;
    return {kernel_limit ? unsupported : refused, error.what()};
  } catch (const Unsupported& error) {
    return {unsupported, error.what()};
  } catch (const OutOfMemory& error) {
    return {unsupported, error.what()};
  } catch (const Error& error) {
    return {failed, error.what()};
  }
}

DeviceTarget::DeviceTarget(std::string name, Device device)
    : name_(std::move(name)),
      device_(std::move(device)),
      declaration_{"flipfold",
                   FLIPFOLD_VERSION,
                   device_.info(),
                   device_.info().id != "cpu",
                   {Support(everything(device_.info()))}} {}

Outcome DeviceTarget::run(const Case& c, const Memory& before, Memory& after) {
  Memory& memory = after = before;
  Outcome outcome;
  try {
    std::array buffers{device_.upload(memory.buffers[0]), device_.upload(memory.buffers[1])};
    try {
      BoundCase bound(c, memory,
                      [&](const Place& place) { return view_of(buffers[place.buffer], place); });
      bound.call();
      bound.deliver();
    } catch (const Error&) {
      outcome = outcome_of_exception();
    }
    for (std::size_t i = 0; i < buffers.size(); ++i)
      read_bytes(memory.buffers[i].data(), buffers[i].view());
  } catch (const Error&) {
    return outcome_of_exception();
  }
  return outcome;
}

}  // namespace flipfold::conformance
