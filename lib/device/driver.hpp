// What a device back end needs of its vendor's runtime: memory, compiling, launching and waiting.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/backend.hpp"
#include "device/traits.hpp"

namespace flipfold::detail::device {

/// A compiled program. Its entry point is `run(output, input, arguments)`.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// May be below the device's, for a kernel that needs many registers.
  virtual int max_block_size() const = 0;
  /// What `Driver::load` takes. Empty if the runtime gives none.
  virtual std::string binary() const = 0;
};

/// One run of a kernel.
struct Dispatch {
  std::int64_t groups;
  int block;
  const Buffer& output;
  const Buffer& input;
  std::span<const std::byte> arguments;
  bool arguments_in_memory = false;  ///< The kernel takes a pointer to them.
};

/// One in-order queue on one device. `launch` is called by one thread at a time, and the rest by
/// any.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual const Traits& traits() const = 0;

  /// The text that adapts lib/kernels to this driver's language.
  virtual std::string_view prelude() const = 0;
  virtual std::unique_ptr<Kernel> compile(const std::string& source) = 0;
  /// Null if the runtime rejects the binary.
  virtual std::unique_ptr<Kernel> load(const std::string& binary) = 0;

  /// A buffer may be destroyed while launches that use it are queued.
  virtual std::unique_ptr<Buffer> allocate(std::int64_t bytes) = 0;
  virtual void write(Address destination, const void* source, std::int64_t bytes) = 0;
  virtual void read(void* destination, Address source, std::int64_t bytes) = 0;

  /// Returns without waiting.
  virtual void launch(Kernel& kernel, const Dispatch& dispatch) = 0;
  virtual void synchronize() = 0;
};

}  // namespace flipfold::detail::device
