#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "device/device_backend.hpp"

namespace flipfold::testing {

/// Stands in front of a driver. It counts the calls that are slow or that wait, and can edit each
/// kernel's text before it is compiled.
class SpyDriver final : public detail::device::Driver {
 public:
  using Kernel = detail::device::Kernel;

  explicit SpyDriver(std::shared_ptr<Driver> real) : real_(std::move(real)) {}

  /// A device with no kernels yet.
  static Device device(const std::shared_ptr<SpyDriver>& spy,
                       const std::filesystem::path& cache = "") {
    return Device(std::make_shared<detail::device::DeviceBackend>(
        spy, spy->traits(), detail::device::DiskCache(cache)));
  }

  const detail::device::Traits& traits() const override { return real_->traits(); }
  std::string_view prelude() const override { return real_->prelude(); }
  std::unique_ptr<Kernel> compile(const std::string& source) override {
    ++compiles;
    return std::make_unique<Limited>(real_->compile(edit ? edit(source) : source), block_limit);
  }
  std::unique_ptr<Kernel> load(const std::string& binary) override {
    std::unique_ptr<Kernel> kernel = real_->load(binary);
    return kernel == nullptr ? nullptr : std::make_unique<Limited>(std::move(kernel), block_limit);
  }
  std::unique_ptr<detail::Buffer> allocate(std::int64_t bytes) override {
    allocated += bytes;
    return real_->allocate(bytes);
  }
  void write(detail::Address to, const void* from, std::int64_t bytes) override {
    ++waits;
    real_->write(to, from, bytes);
  }
  void read(void* to, detail::Address from, std::int64_t bytes) override {
    ++waits;
    real_->read(to, from, bytes);
  }
  void synchronize() override {
    ++waits;
    real_->synchronize();
  }
  std::uint64_t identify(const Queue& queue) override { return real_->identify(queue); }
  void refuse_capture(const Queue& queue) override { real_->refuse_capture(queue); }
  void begin(const Queue& queue) override { real_->begin(queue); }
  void launch(Kernel& kernel, const detail::device::Dispatch& dispatch,
              const Queue& queue) override {
    real_->launch(*static_cast<Limited&>(kernel).real, dispatch, queue);
  }
  void clear(const detail::Buffer& buffer, std::int64_t bytes, const Queue& queue) override {
    real_->clear(buffer, bytes, queue);
  }
  void end(const Queue& queue) override { real_->end(queue); }
  void follow(const Queue& queue) override { real_->follow(queue); }

  std::function<std::string(std::string)> edit;
  int block_limit = INT32_MAX;  ///< As if each kernel needed many registers.
  int compiles = 0;
  int waits = 0;
  std::int64_t allocated = 0;

 private:
  struct Limited final : Kernel {
    Limited(std::unique_ptr<Kernel> kernel, int most) : real(std::move(kernel)), limit(most) {}
    int max_block_size() const override { return std::min(real->max_block_size(), limit); }
    std::string binary() const override { return real->binary(); }

    std::unique_ptr<Kernel> real;
    int limit;
  };

  std::shared_ptr<Driver> real_;
};

}  // namespace flipfold::testing
