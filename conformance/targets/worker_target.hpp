// A target in a process of its own, behind the protocol of docs/protocol.md.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "targets/process.hpp"
#include "targets/shared_arrays.hpp"
#include "targets/target.hpp"

namespace flipfold::conformance {

struct WorkerOptions {
  /// In seconds. A large case gets more.
  double run_limit = 10;
  /// The same for a target that compiles. A runtime may finish compiling a kernel only when it is
  /// first launched, which takes PoCL as long as 7 seconds on an idle machine.
  double run_limit_if_compiling = 60;
  /// For starting, uploading and compiling.
  double compile_limit = 120;
  /// A timed worker's allocator gives huge pages and keeps what is freed, whatever its library.
  /// Only it uses flipfold's cache of compiled kernels: a driver that is being developed keeps its
  /// version string.
  bool timed = false;
  std::string build_options = {};
  /// Runs it under Oclgrind, whose report fails a case.
  bool oclgrind = false;
  /// For workers that take turns on the same data. Otherwise each has its own.
  std::shared_ptr<SharedArrays> arrays = {};
};

/// A worker that is lost is started again for the next call. Only one thread may use it.
class WorkerTarget final : public Target {
 public:
  /// Starts it. Throws DeviceNotFound, with the reason, if it does not say a proper hello.
  WorkerTarget(std::string invocation, Command command, WorkerOptions options);

  /// Another worker for the same target.
  std::unique_ptr<WorkerTarget> clone() const;
  /// It starts again when it is next needed, in the thread that needs it.
  void stop() { process_.reset(); }
  /// Stops it if it compiles, and has come to hold gigabytes. A compiler keeps memory for each
  /// kernel, and a run has thousands.
  void stop_if_grown();
  /// The case lines of its latest calls, since it was last started.
  const std::deque<std::string>& history() const { return history_; }

  /// Until it is next needed, it takes no CPU time.
  void pause() {
    if (process_ != nullptr) process_->pause();
  }

  void set_label(std::string label) { name_ = std::move(label); }
  /// Its label, or else its invocation.
  const std::string& name() const override { return name_; }
  /// What `--target` takes.
  const std::string& invocation() const { return invocation_; }
  bool is_flipfold() const;

  const Declaration& declaration() const override { return declaration_; }
  Outcome run(const Case& c, const Memory& before, Memory& after) override;

  SharedArrays& arrays() { return *arrays_; }
  /// Has it copy the staged `arrays` ahead of the next `load`, so that several workers can at once.
  /// If it cannot, that `load` does it, and reports any fault.
  void begin_upload(const Case& c, const Memory& memory);
  void end_upload();
  /// Has it make the call once on the staged `arrays`, and keep its own copies of them for `ask`.
  Outcome load(const Case& c, const Memory& memory);
  /// Its `done` reply, or nothing if it declines. Throws Error if it fails or is lost.
  std::optional<Message> ask(const Message& request);

 private:
  void start();
  Outcome call(const char* verb, const Case& c, const Memory& memory);
  Message exchange(const Message& request);
  Message await_reply();

  std::string invocation_;
  std::string name_;
  Command command_;
  WorkerOptions options_;
  Declaration declaration_;
  std::shared_ptr<SharedArrays> arrays_;
  Descriptor checker_log_;
  std::int64_t elements_ = 0;  ///< Of the last case.
  bool uploaded_ = false;
  std::deque<std::string> history_;
  std::unique_ptr<Process> process_;
};

}  // namespace flipfold::conformance
