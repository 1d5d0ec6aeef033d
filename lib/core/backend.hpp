// What the library asks of a back end. Arguments arrive checked, and plans arrive finished.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "core/call.hpp"
#include "flipfold/device.hpp"

namespace flipfold::detail {

/// One allocation. Each back end derives its own, which frees the memory.
struct Buffer {
  virtual ~Buffer() = default;

  std::int64_t size = 0;
  std::byte* host = nullptr;         ///< Null unless the host can read it.
  std::uintptr_t memory = 0;         ///< As in Address.
  std::shared_ptr<Backend> backend;  ///< Set for an Array's buffer, to keep its device open.

  Address start() const { return {host, backend.get(), memory, 0, size, 0}; }
};

/// The back end's side of a PreparedCall.
class Job {
 public:
  virtual ~Job() = default;
  virtual void run(const Queue& queue) = 0;
};

class Backend : public std::enable_shared_from_this<Backend> {
 public:
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;
  /// The kind of caller's queue that it takes. CUDA's memory, unlike OpenCL's, is one address
  /// space.
  virtual Queue::Kind queue_kind() const = 0;

  /// Aligned to at least 64 bytes.
  virtual std::unique_ptr<Buffer> allocate(std::int64_t bytes) = 0;
  /// Transfers come after every call on the device's own queue, and return when they are done.
  virtual void write(Address destination, const void* source, std::int64_t bytes) = 0;
  virtual void read(void* destination, Address source, std::int64_t bytes) = 0;
  virtual void synchronize() = 0;
  virtual void release_scratch() {}
  /// No profile is for a back end that has no knobs.
  virtual ProfileStatus load_profile(const std::string& path) {
    return access(path.c_str(), R_OK) == 0 ? ProfileStatus::stale : ProfileStatus::missing;
  }
  /// Whether the back end's kernels are forbidden to read this memory.
  virtual bool is_write_only(const Address& /*address*/) const { return false; }
  /// Refuses a queue that allocating a result would disturb.
  virtual void check_may_allocate(const Queue& /*queue*/) {}

  /// Whatever `run` refuses, it refuses before it writes.
  virtual void run(const Call& call) = 0;
  virtual std::unique_ptr<Job> prepare(const Call& call) = 0;
  /// What `run` would do with the plans, a line for each step.
  virtual std::string explain(const Call& call) const = 0;
};

}  // namespace flipfold::detail
