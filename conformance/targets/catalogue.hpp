// From a target's name to its worker.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "flipfold/error.hpp"
#include "targets/worker_target.hpp"

namespace flipfold::conformance {

struct BundledAdapter {
  std::string_view name;
  std::string_view file;  ///< In the folder of adapters. Its ending says what runs it.
  std::string_view argument;
  std::string_view back_ends;  ///< Whose devices it runs on.
  std::string_view how_to_get;
};

std::span<const BundledAdapter> bundled_adapters();

/// The folder `adapters` beside the running program.
std::filesystem::path adapters_folder();

/// Whether it names one of flipfold's devices, and not an adapter.
bool is_device(std::string_view name);

bool is_bundled(std::string_view name);

/// Takes a device, a bundled adapter with any `@DEVICE`, or `exec:COMMAND`; and `LABEL=` before any
/// of them. Throws DeviceNotFound, which says why and how to get it.
std::unique_ptr<WorkerTarget> open_target(const std::string& name, const WorkerOptions& options);

/// The part of such an error that does not name the target.
std::string why_unavailable(const DeviceNotFound& error);

using Targets = std::vector<std::unique_ptr<WorkerTarget>>;

/// Each name once, or every device if there are none. If `absent` is given, it gets each target
/// that is known and cannot be opened, with the reason, and that is then no error.
Targets open_targets(std::vector<std::string> names, const WorkerOptions& options,
                     std::vector<std::pair<std::string, std::string>>* absent = nullptr);

/// Adds each bundled adapter that runs on a real device of one of the targets, and is not yet among
/// them. Returns those that are unavailable, with the reasons.
std::vector<std::pair<std::string, std::string>> add_peers(Targets& targets,
                                                           const WorkerOptions& options);

}  // namespace flipfold::conformance
