#include "targets/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "cases/words.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

namespace fs = std::filesystem;

constexpr std::array<BundledAdapter, 10> bundled{{
    {"numpy", "numpy_adapter.py", "", "cpu",
     "pip install numpy, or set FLIPFOLD_PYTHON to a Python that has it"},
    {"torch", "torch_adapter.py", "", "cpu cuda",
     "pip install torch numpy, or set FLIPFOLD_PYTHON to a Python that has them"},
    {"jax", "jax_adapter.py", "", "cpu",
     "pip install jax, or set FLIPFOLD_PYTHON to a Python that has it"},
    {"opencv", "opencv_adapter.py", "", "cpu",
     "pip install opencv-python-headless, or set FLIPFOLD_PYTHON to a Python that has it"},
    {"julia", "julia_adapter.jl", "", "cpu",
     "install Julia 1.6 or later, and put it on the path or in FLIPFOLD_JULIA"},
    {"eigen", "eigen", "", "cpu", "install Eigen 3.4 (Debian: libeigen3-dev), and build again"},
    {"std", "std_algorithms", "", "cpu", "install oneTBB (Debian: libtbb-dev), and build again"},
    {"boost-compute", "boost_compute", "", "opencl",
     "install Boost (Debian: libboost-dev) and an OpenCL runtime, and build again"},
    {"cub", "cub", "cub", "cuda",
     "build with the CUDA toolkit, 12.9 or later, and run on an NVIDIA GPU"},
    {"thrust", "cub", "thrust", "cuda",
     "build with the CUDA toolkit, 12.9 or later, and run on an NVIDIA GPU"},
}};

const BundledAdapter* find_bundled(std::string_view name) {
  const auto* const found = std::find_if(
      bundled.begin(), bundled.end(),
      [&](const BundledAdapter& one) { return one.name == name.substr(0, name.find('@')); });
  return found == bundled.end() ? nullptr : found;
}

/// The shortest name of the adapter on that device, or nothing if it does not run there.
std::optional<std::string> name_on(const BundledAdapter& adapter, const std::string& device,
                                   bool is_default) {
  const auto back_ends = split(adapter.back_ends, " ");
  const auto found =
      std::find(back_ends.begin(), back_ends.end(), device.substr(0, device.find(':')));
  if (found == back_ends.end()) return std::nullopt;
  return found == back_ends.begin() && is_default ? std::string(adapter.name)
                                                  : fmt::format("{}@{}", adapter.name, device);
}

std::string variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one
  return value == nullptr ? "" : value;
}

/// So that an adapter finds its helper with no path of its own.
std::vector<std::string> adapter_environment() {
  const std::string folder = adapters_folder();
  const std::string python = variable("PYTHONPATH");
  return {"FLIPFOLD_ADAPTERS=" + folder, "PYTHONDONTWRITEBYTECODE=1",
          fmt::format("PYTHONPATH={}{}{}", python, python.empty() ? "" : ":", folder)};
}

/// To be tried in turn: the first Python on the path need not be the one that has the library.
std::vector<std::string> interpreters_for(const fs::path& file) {
  const bool python = file.extension() == ".py";
  if (!python && file.extension() != ".jl") return {""};
  const std::string chosen = variable(python ? "FLIPFOLD_PYTHON" : "FLIPFOLD_JULIA");
  if (!chosen.empty()) return {chosen};
  return python ? std::vector<std::string>{"python3", "/usr/bin/python3"}
                : std::vector<std::string>{"julia"};
}

std::unique_ptr<WorkerTarget> open_bundled(const std::string& name, const BundledAdapter& adapter,
                                           const WorkerOptions& options) {
  const std::string device = name.substr(std::min(adapter.name.size() + 1, name.size()));
  const bool takes_device = adapter.back_ends != "cpu";
  if (!takes_device && !device.empty() && device != "cpu")
    throw DeviceNotFound("it runs only on cpu");
  const fs::path file = adapters_folder() / adapter.file;
  std::string reason = fs::exists(file) ? "" : "it was not built";
  for (const std::string& interpreter :
       reason.empty() ? interpreters_for(file) : std::vector<std::string>{}) {
    Command command{{interpreter, file, std::string(adapter.argument), takes_device ? device : ""},
                    adapter_environment()};
    std::erase(command.words, "");
    try {
      return std::make_unique<WorkerTarget>(name, command, options);
    } catch (const DeviceNotFound& error) {
      if (reason.empty()) reason = error.what();
    }
  }
  throw DeviceNotFound(fmt::format("{}; to get it, {}", reason, adapter.how_to_get));
}

}  // namespace

std::span<const BundledAdapter> bundled_adapters() { return bundled; }

fs::path adapters_folder() {
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  const bool is_build_or_bundle = exists(here / "adapters" / "flipfold_adapter.py");
  return is_build_or_bundle ? here / "adapters"
                            : (here / FLIPFOLD_INSTALLED_ADAPTERS).lexically_normal();
}

bool is_device(std::string_view name) {
  const std::string_view back_end = name.substr(0, name.find(':'));
  return back_end == "cpu" || back_end == "opencl" || back_end == "cuda";
}

bool is_bundled(std::string_view name) { return find_bundled(name) != nullptr; }

std::unique_ptr<WorkerTarget> open_target(const std::string& name, const WorkerOptions& options) {
  if (const std::size_t sign = name.find_first_of("=:");
      sign != std::string::npos && name[sign] == '=') {
    const std::string label = name.substr(0, sign);
    if (label.empty() || label == "ceiling" || is_device(label) || is_bundled(label))
      detail::refuse("target ", quote(name),
                     " needs a label that is not empty, or another target's name");
    auto target = open_target(name.substr(sign + 1), options);
    target->set_label(label);
    return target;
  }
  if (is_device(name)) {
    const fs::path command = fs::read_symlink("/proc/self/exe");
    return std::make_unique<WorkerTarget>(name, Command{{command, "worker", name}}, options);
  }
  const BundledAdapter* const adapter = find_bundled(name);
  if (adapter == nullptr && !name.starts_with("exec:")) {
    std::string names;
    for (const BundledAdapter& one : bundled) names += fmt::format("{}, ", one.name);
    detail::refuse(fmt::format("target {} is unknown; use cpu, opencl, cuda, {}or exec:COMMAND",
                               quote(name), names));
  }
  try {
    if (adapter != nullptr) return open_bundled(name, *adapter, options);
    return std::make_unique<WorkerTarget>(
        name, Command{{"/bin/sh", "-c", name.substr(5)}, adapter_environment()}, options);
  } catch (const DeviceNotFound& error) {
    throw DeviceNotFound(fmt::format("target {} is unavailable: {}", quote(name), error.what()));
  }
}

std::string why_unavailable(const DeviceNotFound& error) {
  const std::string message = error.what();
  constexpr std::string_view lead = " is unavailable: ";
  const std::size_t at = message.find(lead);
  return at == std::string::npos ? message : message.substr(at + lead.size());
}

Targets open_targets(std::vector<std::string> names, const WorkerOptions& options,
                     std::vector<std::pair<std::string, std::string>>* absent) {
  if (names.empty() && options.oclgrind) names = {"opencl"};
  if (names.empty()) {
    for (const DeviceInfo& device : Device::list().devices) names.push_back(device.id);
  }
  Targets targets;
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (std::find(names.begin(), name, *name) != name) continue;
    std::unique_ptr<WorkerTarget> target;
    try {
      target = open_target(*name, options);
    } catch (const DeviceNotFound& error) {
      if (absent == nullptr) throw;
      absent->emplace_back(*name, why_unavailable(error));
      continue;
    }
    for (const auto& other : targets) {
      if (other->name() == target->name())
        detail::refuse("two targets have the label ", quote(target->name()));
    }
    targets.push_back(std::move(target));
  }
  return targets;
}

std::vector<std::pair<std::string, std::string>> add_peers(Targets& targets,
                                                           const WorkerOptions& options) {
  std::vector<std::string> devices;
  for (const auto& target : targets) {
    const DeviceInfo& device = target->device();
    if (!device.emulated && std::find(devices.begin(), devices.end(), device.id) == devices.end())
      devices.push_back(device.id);
  }
  // "opencl" alone means a GPU if there is one, which need not be the first.
  const auto is_default_device = [&](const std::string& id) {
    if (!id.starts_with("opencl")) return id == "cpu" || id == "cuda:0";
    try {
      return open_target("opencl", options)->device().id == id;
    } catch (const DeviceNotFound&) {
      return false;
    }
  };
  std::vector<std::pair<std::string, std::string>> absent;
  for (const std::string& id : devices) {
    const bool is_default = is_default_device(id);
    for (const BundledAdapter& adapter : bundled) {
      const std::optional<std::string> name = name_on(adapter, id, is_default);
      const auto is_it = [&](const auto& one) {
        return find_bundled(one->invocation()) == &adapter && one->device().id == id;
      };
      try {
        if (name && std::none_of(targets.begin(), targets.end(), is_it))
          targets.push_back(open_target(*name, options));
      } catch (const DeviceNotFound& error) {
        absent.emplace_back(*name, why_unavailable(error));
      }
    }
  }
  return absent;
}

}  // namespace flipfold::conformance
