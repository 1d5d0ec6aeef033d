#include "parity/device_targets.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "targets/catalogue.hpp"

namespace flipfold::conformance {
namespace {

void invite_flipfold(BenchmarkTargets& chosen, const WorkerOptions& options) {
  for (const DeviceTargets& on_device : chosen.by_device()) {
    if (on_device.targets.front()->is_flipfold() || !is_device(on_device.device().id)) continue;
    try {
      auto device = open_target(on_device.device().id, options);
      if (!device->device().emulated) chosen.targets.push_back(std::move(device));
    } catch (const DeviceNotFound& error) {
      chosen.absent.emplace_back(on_device.device().id, error.what());
    }
  }
}

}  // namespace

std::vector<DeviceTargets> BenchmarkTargets::by_device() const {
  std::vector<DeviceTargets> by_device;
  for (const bool is_flipfold : {true, false}) {
    for (const auto& target : targets) {
      if (target->is_flipfold() != is_flipfold) continue;
      const auto on_device = std::find_if(
          by_device.begin(), by_device.end(),
          [&](const DeviceTargets& one) { return one.device().id == target->device().id; });
      (on_device != by_device.end() ? *on_device : by_device.emplace_back())
          .targets.push_back(target.get());
    }
  }
  return by_device;
}

BenchmarkTargets line_up(const std::vector<std::string>& names, bool only,
                         const WorkerOptions& options) {
  BenchmarkTargets chosen{open_targets(names, options), {}};
  std::erase_if(chosen.targets, [&](const auto& target) {
    if (!target->device().emulated) return false;
    const char* const reason = "is emulated, and so is never timed";
    if (!names.empty()) detail::refuse(target->name(), " ", reason);
    chosen.absent.emplace_back(target->name(), detail::concat("it ", reason));
    return true;
  });
  if (!only) {
    const bool names_a_peer =
        std::any_of(chosen.targets.begin(), chosen.targets.end(),
                    [](const auto& target) { return is_bundled(target->invocation()); });
    invite_flipfold(chosen, options);
    if (!names_a_peer) {
      for (auto& absence : add_peers(chosen.targets, options)) chosen.absent.push_back(absence);
    }
  }
  for (const auto& target : chosen.targets) target->pause();
  return chosen;
}

}  // namespace flipfold::conformance
