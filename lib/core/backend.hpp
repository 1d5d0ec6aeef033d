// What the library asks of a back end. Arguments arrive checked, and plans arrive finished.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "core/checks.hpp"
#include "core/reduce_plan.hpp"
#include "core/reverse_plan.hpp"
#include "flipfold/device.hpp"

namespace flipfold::detail {

/// One allocation. Each back end derives its own, which frees the memory.
struct Buffer {
  virtual ~Buffer() = default;

  std::int64_t size = 0;
  std::byte* host = nullptr;         ///< Null unless the host can read it.
  std::shared_ptr<Backend> backend;  ///< Set for an Array's buffer, to keep its device open.
};

/// The first elements of a call's arrays, and its knobs. A plan's offsets count from these.
struct Operands {
  Address destination;
  Address source;
  Knobs knobs;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;

  /// Aligned to at least 64 bytes.
  virtual std::unique_ptr<Buffer> allocate(std::int64_t bytes) = 0;
  /// Transfers come after every queued call, and return when they are done.
  virtual void write(Address destination, const void* source, std::int64_t bytes) = 0;
  virtual void read(void* destination, Address source, std::int64_t bytes) = 0;
  virtual void synchronize() = 0;

  /// Whatever `run` refuses, it refuses before it writes.
  virtual void run(const ReversePlan& plan, const Operands& operands) = 0;
  virtual void run(const ReducePlan& plan, const Operands& operands) = 0;

  /// What `run` would do with the plan, a line for each step.
  virtual std::string explain(const ReversePlan& plan, const Operands& operands) const = 0;
  virtual std::string explain(const ReducePlan& plan, const Operands& operands) const = 0;
};

}  // namespace flipfold::detail
