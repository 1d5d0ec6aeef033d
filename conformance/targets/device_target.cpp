#include "targets/device_target.hpp"

#include <algorithm>

#include "core/backend.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

AnyView view_of(std::array<Array<std::byte>, 2>& buffers, const Place& place) {
  return buffers[place.buffer].view().reinterpret(Layout(place.element, place.shape, place.strides),
                                                  place.first);
}

Outcome outcome_of(const auto& call) {
  using enum Outcome::Status;
  try {
    call();
    return {};
  } catch (const InvalidArgument& error) {
    // A kernel may allow a smaller block than its device does, and the oracle cannot know that.
    const bool kernel_limit =
        std::string_view(error.what()).find("this kernel allows") != std::string_view::npos;
    return {kernel_limit ? unsupported : refused, error.what()};
  } catch (const Unsupported& error) {
    return {unsupported, error.what()};
  } catch (const Error& error) {
    return {failed, error.what()};
  }
}

}  // namespace

LoadedCase::LoadedCase(const Device& device, const Case& c, const Memory& memory)
    : case_(c),
      buffers_{device.upload(memory.buffers[0]), device.upload(memory.buffers[1])},
      source_(view_of(buffers_, memory.source)),
      destination_(view_of(buffers_, memory.destination)),
      reverse_options_(reverse_options(c)),
      reduce_options_(reduce_options(c)) {}

void LoadedCase::call(const ReverseOptions& reversing, const ReduceOptions& reducing) {
  if (case_.form == Form::allocating) {
    returned_.reset();
    returned_ = case_.op ? reduce(*case_.op, source_, reducing) : reversed(source_, reversing);
  } else if (case_.op) {
    reduce(*case_.op, destination_, source_, reducing);
  } else if (case_.form == Form::in_place) {
    reverse(source_, reversing);
  } else {
    reverse(destination_, source_, reversing);
  }
}

void LoadedCase::call_with(std::int64_t items_per_thread, std::int64_t block_size) {
  ReverseOptions reversing = reverse_options_;
  ReduceOptions reducing = reduce_options_;
  reversing.items_per_thread = reducing.items_per_thread = items_per_thread;
  reversing.block_size = reducing.block_size = block_size;
  call(reversing, reducing);
}

std::string LoadedCase::explain() const {
  return case_.op ? explain_reduce(*case_.op, destination_, source_, reduce_options_)
                  : explain_reverse(destination_, source_, reverse_options_);
}

void LoadedCase::download(Memory& memory) const {
  // Plain transfers, so that no kernel under test has a hand in what the judge sees.
  const auto read = [](std::byte* to, const detail::RawView& from) {
    if (from.size() == 0) return;
    from.address().backend->read(to, from.address(), from.layout().high());
  };
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    read(memory.buffers[i].data(), buffers_[i].view());
  }
  if (!returned_) return;

  const AnyConstView array = returned_->view();
  if (array.layout().element() != destination_.layout().element() ||
      array.shape() != destination_.shape() || !array.layout().is_dense()) {
    throw Error(detail::concat("returned ", to_string(array.layout().element()),
                               to_string(array.shape()), ", not a dense ",
                               to_string(destination_.layout().element()),
                               to_string(destination_.shape())));
  }
  read(memory.at(memory.destination, memory.destination.first), array);
}

Outcome DeviceTarget::run(const Case& c, Memory& memory) {
  Outcome called;
  const Outcome transferred = outcome_of([&] {
    LoadedCase loaded(device_, c, memory);
    called = outcome_of([&] { loaded.call(); });
    loaded.download(memory);
  });
  return transferred.status == Outcome::Status::done ? called : transferred;
}

std::vector<DeviceTarget> open_targets(const std::vector<std::string>& names) {
  std::vector<DeviceTarget> targets;
  for (const std::string& name : names) {
    const auto same = [&](const DeviceTarget& target) { return target.name() == name; };
    if (std::none_of(targets.begin(), targets.end(), same)) {
      targets.emplace_back(name, Device::open(name));
    }
  }
  if (names.empty()) {
    for (const DeviceInfo& info : Device::list().devices) {
      targets.emplace_back(info.id, Device::open(info.id));
    }
  }
  return targets;
}

}  // namespace flipfold::conformance
