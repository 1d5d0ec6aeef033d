// An implementation under test.
#pragma once

#include <cstdint>
#include <string>

#include "cases/memory.hpp"
#include "flipfold/device.hpp"

namespace flipfold::conformance {

struct Outcome {
  enum class Status : std::uint8_t {
    done,
    refused,      ///< As an invalid argument.
    unsupported,  ///< For something that the device lacks.
    failed,       ///< Any other error.
  };

  Status status = Status::done;
  std::string message = {};
};

class Target {
 public:
  virtual ~Target() = default;

  /// What `--target` takes.
  virtual const std::string& name() const = 0;
  virtual const DeviceInfo& device() const = 0;

  /// Makes the case's call on `memory`, and leaves there every byte as the call left it.
  virtual Outcome run(const Case& c, Memory& memory) = 0;
};

}  // namespace flipfold::conformance
