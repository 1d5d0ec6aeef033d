// Finding a device's peers, and putting a case to them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "peers/peer.hpp"
#include "targets/device_target.hpp"

namespace flipfold::conformance {

/// CUB and Thrust, from the module beside the running program. Throws Error if it does not load.
std::vector<Peer> load_cuda_peers();

/// The case with no pointers yet, or nothing if it is not a matter of dense rows.
std::optional<RowsProblem> as_rows(const Case& c);

/// The peer's call on a loaded case's arrays. Null if it has no such operation.
std::unique_ptr<PeerCall> prepare(const Peer& peer, const Case& c, const LoadedCase& loaded);

/// A peer on one device, for the judge. It is given only cases that it has.
class PeerTarget final : public Target {
 public:
  PeerTarget(const Peer& peer, const Device& device) : peer_(peer), device_(device) {}

  const std::string& name() const override { return peer_.name; }
  const DeviceInfo& device() const override { return device_.info(); }
  Outcome run(const Case& c, Memory& memory) override;

 private:
  const Peer& peer_;
  const Device& device_;
};

}  // namespace flipfold::conformance
