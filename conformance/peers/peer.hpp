// Another library's kernels, timed beside flipfold's. nvcc compiles this too, as C++17.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace flipfold::conformance {

/// The calls that a library with no dims can make: on each of `rows` dense rows, one after another.
struct RowsProblem {
  /// As in "sum f32 f32", "sum f32 f32 square" or "argmax f32 i64": the operator, the input's type,
  /// the result's, and any map. A reverse is "reverse 4", with the bytes of an element.
  std::string recipe;
  std::int64_t rows = 1;
  std::int64_t length = 0;
  int ordinal = 0;  ///< Of the device.
  void* source = nullptr;
  void* destination = nullptr;  ///< The source, for a call in place.
};

/// Its functions throw std::runtime_error.
class PeerCall {
 public:
  virtual ~PeerCall() = default;

  /// What is timed. It works on the device's own queue. The first run allocates any scratch.
  virtual void run() = 0;
  /// Moves the last run's result to the destination, if the library leaves it elsewhere.
  virtual void deliver() {}
};

struct Peer {
  std::string name;
  std::string version;
  /// Null if the library has no such operation. It does not touch the device.
  std::unique_ptr<PeerCall> (*prepare)(const RowsProblem& problem);
};

}  // namespace flipfold::conformance

/// What a module of peers exports.
extern "C" void flipfold_add_peers(std::vector<flipfold::conformance::Peer>* peers);
