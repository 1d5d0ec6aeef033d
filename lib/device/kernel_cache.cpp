#include "device/kernel_cache.hpp"

#include "core/device_text.hpp"
#include "core/text.hpp"
#include "device/large_stack.hpp"

namespace flipfold::detail::device {

Kernel* KernelCache::find(const Variant& variant) {
  const Entry& entry = entry_of(variant);
  return entry.is_built ? entry.kernel.get() : nullptr;
}

void KernelCache::build(const Launch& launch) {
  Entry& entry = entry_of(launch.variant);
  const std::scoped_lock lock(entry.building);
  if (entry.is_built) return;
  run_on_large_stack([&] { entry.kernel = load_or_compile(launch); });
  entry.is_built = true;
}

KernelCache::Entry& KernelCache::entry_of(const Variant& variant) {
  const std::scoped_lock lock(mutex_);
  return entries_[variant];
}

std::unique_ptr<Kernel> KernelCache::load_or_compile(const Launch& launch) const {
  const std::string source = specialise(launch, driver_.prelude(), info_.has_f64);
  const std::string key =
      concat(info_.name, "\n", info_.driver, "\n", driver_.options(), "\n", source);
  if (const auto binary = disk_cache_.find(key)) {
    if (auto kernel = driver_.load(*binary)) return kernel;
  }
  std::unique_ptr<Kernel> kernel;
  try {
    kernel = driver_.compile(source);
  } catch (const DeviceError& error) {
    const auto* const custom = std::get_if<CustomVariant>(&launch.variant);
    if (custom != nullptr) custom->text->blame(error.what(), info_.id);
    throw;
  }
  if (disk_cache_.enabled()) disk_cache_.store(key, kernel->binary());
  return kernel;
}

}  // namespace flipfold::detail::device
