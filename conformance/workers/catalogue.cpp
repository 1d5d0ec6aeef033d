#include "workers/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "cases/words.hpp"

namespace flipfold::conformance {
namespace {

namespace fs = std::filesystem;

constexpr std::array<BundledAdapter, 7> bundled{{
    {"numpy", "numpy_adapter.py", "", false,
     "pip install numpy, or set FLIPFOLD_PYTHON to a Python that has it"},
    {"torch", "torch_adapter.py", "", true,
     "pip install torch numpy, or set FLIPFOLD_PYTHON to a Python that has them"},
    {"julia", "julia_adapter.jl", "", false,
     "install Julia 1.6 or later, and put it on the path or in FLIPFOLD_JULIA"},
    {"eigen", "eigen", "", false, "install Eigen 3.4 (Debian: libeigen3-dev), and build again"},
    {"boost-compute", "boost_compute", "", true,
     "install Boost (Debian: libboost-dev) and an OpenCL runtime, and build again"},
    {"cub", "cub", "cub", true,
     "build with the CUDA toolkit, 12.9 or later, and run on an NVIDIA GPU"},
    {"thrust", "cub", "thrust", true,
     "build with the CUDA toolkit, 12.9 or later, and run on an NVIDIA GPU"},
}};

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
  if (!adapter.takes_device && !device.empty() && device != "cpu")
    throw DeviceNotFound("it runs only on cpu");
  const fs::path file = adapters_folder() / adapter.file;
  std::string reason = fs::exists(file) ? "" : "it was not built";
  for (const std::string& interpreter :
       reason.empty() ? interpreters_for(file) : std::vector<std::string>{}) {
    Command command{
        {interpreter, file, std::string(adapter.argument), adapter.takes_device ? device : ""},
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

fs::path adapters_folder() { return fs::read_symlink("/proc/self/exe").parent_path() / "adapters"; }

bool is_device(std::string_view name) {
  const std::string_view back_end = name.substr(0, name.find(':'));
  return back_end == "cpu" || back_end == "opencl" || back_end == "cuda";
}

std::unique_ptr<WorkerTarget> open_target(const std::string& name, const WorkerOptions& options) {
  if (is_device(name)) {
    const fs::path command = fs::read_symlink("/proc/self/exe");
    return std::make_unique<WorkerTarget>(name, Command{{command, "worker", name}}, options);
  }
  const auto* const adapter = std::find_if(
      bundled.begin(), bundled.end(),
      [&](const BundledAdapter& one) { return one.name == name.substr(0, name.find('@')); });
  if (adapter == bundled.end() && !name.starts_with("exec:")) {
    std::string names;
    for (const BundledAdapter& one : bundled) names += fmt::format("{}, ", one.name);
    throw DeviceNotFound(fmt::format(
        "target {} is unknown; use cpu, opencl, cuda, {}or exec:COMMAND", quote(name), names));
  }
  try {
    if (adapter != bundled.end()) return open_bundled(name, *adapter, options);
    return std::make_unique<WorkerTarget>(
        name, Command{{"/bin/sh", "-c", name.substr(5)}, adapter_environment()}, options);
  } catch (const DeviceNotFound& error) {
    throw DeviceNotFound(fmt::format("target {} is unavailable: {}", quote(name), error.what()));
  }
}

std::vector<std::unique_ptr<WorkerTarget>> open_targets(std::vector<std::string> names,
                                                        const WorkerOptions& options) {
  if (names.empty() && options.oclgrind) names = {"opencl"};
  if (names.empty()) {
    for (const DeviceInfo& device : Device::list().devices) names.push_back(device.id);
  }
  std::vector<std::unique_ptr<WorkerTarget>> targets;
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (std::find(names.begin(), name, *name) == name)
      targets.push_back(open_target(*name, options));
  }
  return targets;
}

}  // namespace flipfold::conformance
