// A target in a process of its own, behind the protocol of docs/protocol.md.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "targets/target.hpp"
#include "workers/process.hpp"

namespace flipfold::conformance {

struct WorkerOptions {
  /// In seconds. A large case gets more.
  double run_limit = 10;
  /// For starting, uploading and compiling.
  double compile_limit = 120;
  /// Only a run that is timed uses flipfold's cache of compiled kernels: a driver that is being
  /// developed keeps its version string.
  bool disk_cache = false;
  std::string build_options = {};
  /// Runs it under Oclgrind, whose report fails a case.
  bool oclgrind = false;
};

/// A worker that is lost is started again for the next call. Only one thread may use it.
class WorkerTarget final : public Target {
 public:
  /// Starts it. Throws DeviceNotFound, with the reason, if it does not say a proper hello.
  WorkerTarget(std::string name, Command command, WorkerOptions options);

  /// Another worker for the same target.
  std::unique_ptr<WorkerTarget> clone() const;
  /// It starts again when it is next needed, in the thread that needs it.
  void stop() { process_.reset(); }

  const std::string& name() const override { return name_; }
  const Declaration& declaration() const override { return declaration_; }
  Outcome run(const Case& c, Memory& memory) override;

  /// Has it make the call once, and keep its own copies of the arrays for `ask`.
  Outcome load(const Case& c, const Memory& memory);
  /// Its `done` reply, or nothing if it declines. Throws Error if it fails or is lost.
  std::optional<Message> ask(const Message& request);

 private:
  void start();
  Outcome call(const char* verb, const Case& c, const Memory& memory);
  Message exchange(const Message& request);

  std::string name_;
  Command command_;
  WorkerOptions options_;
  Declaration declaration_;
  Descriptor memory_;
  Descriptor checker_log_;
  std::int64_t elements_ = 0;  ///< Of the last case.
  std::unique_ptr<Process> process_;
};

}  // namespace flipfold::conformance
