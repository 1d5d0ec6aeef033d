// An implementation under test.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cases/memory.hpp"
#include "flipfold/device.hpp"
#include "targets/support.hpp"

namespace flipfold::conformance {

struct Outcome {
  enum class Status : std::uint8_t {
    done,
    refused,      ///< As an invalid argument.
    unsupported,  ///< For something that the device or the library lacks.
    failed,       ///< Any other error.
    flagged,      ///< By a race or memory checker.
    crashed,      ///< Or it broke the protocol.
    timed_out,
  };

  Status status = Status::done;
  std::string message = {};
  std::string log = {};  ///< The end of what it printed during the call.
  double seconds = 0;    ///< How long it took to prepare, run and synchronise.
};

/// What a target says of itself.
struct Declaration {
  std::string library;  ///< "flipfold" for one of its devices.
  std::string version;
  DeviceInfo device;
  bool compiles = false;  ///< A new kind of call is slow.
  std::vector<Support> supports;
};

class Target {
 public:
  virtual ~Target() = default;

  virtual const std::string& name() const = 0;
  virtual const Declaration& declaration() const = 0;
  const DeviceInfo& device() const { return declaration().device; }

  /// Makes the case's call on a copy of `before`. Unless it fails, `after` gets every byte as the
  /// call left it. They may be the target's, and last only until its next call; a copy is one's
  /// own.
  virtual Outcome run(const Case& c, const Memory& before, Memory& after) = 0;
};

}  // namespace flipfold::conformance
