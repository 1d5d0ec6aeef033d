#include "device/device_backend.hpp"

#include <utility>

#include "core/text.hpp"

namespace flipfold::detail::device {
namespace {

std::string describe(const std::vector<Launch>& launches) {
  std::string text;
  for (const Launch& launch : launches) text += to_string(launch);
  return text;
}

}  // namespace

DeviceBackend::DeviceBackend(std::shared_ptr<Driver> driver, Traits traits, DiskCache disk_cache)
    : driver_(std::move(driver)), traits_(std::move(traits)), disk_cache_(std::move(disk_cache)) {}

void DeviceBackend::run(const ReversePlan& plan, const Operands& operands) {
  queue(choose_launches(plan, operands, traits_), operands);
}

void DeviceBackend::run(const ReducePlan& plan, const Operands& operands) {
  queue(choose_launches(plan, operands, traits_), operands);
}

std::string DeviceBackend::explain(const ReversePlan& plan, const Operands& operands) const {
  return describe(choose_launches(plan, operands, traits_));
}

std::string DeviceBackend::explain(const ReducePlan& plan, const Operands& operands) const {
  return describe(choose_launches(plan, operands, traits_));
}

void DeviceBackend::queue(const std::vector<Launch>& launches, const Operands& operands) {
  const std::scoped_lock lock(mutex_);

  // Everything that can be refused comes before the first launch.
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const int block = shaping_of(launches[i].variant).block;
    const int limit = kernel_for(launches[i].variant).max_block_size();
    if (block > limit) {
      refuse("block_size is ", block, ", but on ", info().id, " this kernel allows 1 to ", limit);
    }
    std::unique_ptr<Buffer>& scratch = scratch_[i % 2];
    if (launches[i].scratch_bytes > (scratch == nullptr ? 0 : scratch->size)) {
      scratch = driver_->allocate(launches[i].scratch_bytes);
    }
  }

  const Buffer* input = operands.source.buffer;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const Launch& launch = launches[i];
    const bool partial = launch.scratch_bytes != 0;
    const Buffer* const output = partial ? scratch_[i % 2].get() : operands.destination.buffer;
    const Shaping& shaping = shaping_of(launch.variant);
    driver_->launch(kernel_for(launch.variant),
                    {launch.groups, shaping.block, *output, *input, launch.arguments.bytes(),
                     shaping.arguments_in_memory});
    if (partial) input = output;
  }
}

Kernel& DeviceBackend::kernel_for(const Variant& variant) {
  std::unique_ptr<Kernel>& kernel = kernels_[variant];
  if (kernel == nullptr) kernel = build(variant);
  return *kernel;
}

std::unique_ptr<Kernel> DeviceBackend::build(const Variant& variant) const {
  const std::string source = specialise(variant, driver_->prelude(), info().has_f64);
  const std::string key = concat(info().name, "\n", info().driver, "\n", source);
  if (const auto binary = disk_cache_.find(key)) {
    if (auto kernel = driver_->load(*binary)) return kernel;
  }
  auto kernel = driver_->compile(source);
  if (disk_cache_.enabled()) disk_cache_.store(key, kernel->binary());
  return kernel;
}

}  // namespace flipfold::detail::device
