// What a device back end needs of its vendor's runtime: memory, compiling, launching and waiting.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/backend.hpp"
#include "device/traits.hpp"

namespace flipfold::detail::device {

/// A compiled program. Its entry point is `run(output, input, arguments)`, and may take a `second`
/// buffer and some `others` after those.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// May be below the device's, for a kernel that needs many registers.
  virtual int max_block_size() const = 0;
  /// What `Driver::load` takes. Empty if the runtime gives none.
  virtual std::string binary() const = 0;
};

inline constexpr int max_other_buffers = 4;

/// One run of a kernel.
struct Dispatch {
  std::int64_t grid;
  int block;
  std::uintptr_t output;  ///< Both as in Address::memory.
  std::uintptr_t input;
  std::span<const std::byte> arguments;
  bool arguments_in_memory = false;  ///< The kernel takes a pointer to them.
  std::optional<std::uintptr_t> second = std::nullopt;
  std::array<int, 2> block_y_z = {1,
                                  1};  ///< For checking the collectives; our kernels have only x.
  InlineVector<std::uintptr_t, max_other_buffers> others = {};
};

/// One device, with a queue of its own. From `begin` to `end`, one thread at a time calls it, but
/// others may be compiling meanwhile.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual const Traits& traits() const = 0;

  /// The text that adapts lib/kernels to this driver's language.
  virtual std::string_view prelude() const = 0;
  /// What the compiler is told, where that can vary.
  virtual std::string_view options() const { return ""; }
  virtual std::unique_ptr<Kernel> compile(const std::string& source) = 0;
  /// Null if the runtime rejects the binary.
  virtual std::unique_ptr<Kernel> load(const std::string& binary) = 0;

  /// A buffer may be destroyed while launches that use it are queued, on any queue.
  virtual std::unique_ptr<Buffer> allocate(std::int64_t bytes) = 0;
  virtual void write(Address destination, const void* source, std::int64_t bytes) = 0;
  virtual void read(void* destination, Address source, std::int64_t bytes) = 0;

  /// Whether kernels are forbidden to read this memory.
  virtual bool is_write_only(const Address& /*address*/) const { return false; }

  virtual void synchronize() = 0;

  /// A number that no other queue with unfinished work has. It refuses a queue whose launches might
  /// be replayed on another, since they could not borrow this one's scratch.
  virtual std::uint64_t identify(const Queue& queue) = 0;
  /// Refuses a queue that is being captured into a graph, which allocating or loading would spoil.
  virtual void refuse_capture(const Queue& /*queue*/) {}

  // None of these waits. A call is `begin`, any launches, which run in order, and `end`.

  /// Refuses a queue that is not this device's.
  virtual void begin(const Queue& /*queue*/) {}
  virtual void launch(Kernel& kernel, const Dispatch& dispatch, const Queue& queue) = 0;
  /// Sets a buffer's first bytes to 0, in order with the launches. Only a counter needs it, and so
  /// only a device whose groups see each other.
  virtual void clear(const Buffer& /*buffer*/, std::int64_t /*bytes*/, const Queue& /*queue*/) {
    throw std::logic_error("this device has no counters");
  }
  virtual void end(const Queue& /*queue*/) {}
  /// Makes the device's own queue wait for what a caller's has been given so far.
  virtual void follow(const Queue& queue) = 0;
};

}  // namespace flipfold::detail::device
