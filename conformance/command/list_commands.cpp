// `flipfold devices` and `targets`.
#include <fmt/format.h>

#include "command/commands.hpp"
#include "command/console.hpp"
#include "targets/catalogue.hpp"

namespace flipfold::conformance {

int run_devices() {
  const DeviceList list = Device::list();
  for (const DeviceInfo& device : list.devices) {
    say("{:10}{} ({}); {} {}{}{}{}\n", device.id, device.name, device.driver, device.compute_units,
        device.id == "cpu"
            ? "threads"
            : fmt::format("compute units; block_size up to {}", device.max_block_size),
        device.has_f64 ? "" : "; no f64", device.has_subnormals ? "" : "; flushes subnormals",
        device.emulated ? "; emulated" : "");
  }
  for (const auto& [back_end, reason] : list.absent) {
    say("{:10}absent: {}\n", back_end, reason);
  }
  return exit_success;
}

int run_peers() {
  Targets targets = open_targets({}, {});
  add_peers(targets, {});
  for (const auto& target : targets) {
    if (!target->is_flipfold()) say("{}\n", target->name());
  }
  return exit_success;
}

int run_targets() {
  run_devices();
  say("\n");
  for (const BundledAdapter& adapter : bundled_adapters()) {
    try {
      const auto target = open_target(std::string(adapter.name), {});
      say("{:15}{}, on {}\n", adapter.name, target->declaration().version, target->device().id);
    } catch (const DeviceNotFound& error) {
      say("{:15}unavailable: {}\n", adapter.name, why_unavailable(error));
    }
  }
  return exit_success;
}

}  // namespace flipfold::conformance
