// A worker as a process: starting it, exchanging messages, and ending it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "adapters/flipfold_message.hpp"
#include "targets/descriptor.hpp"
#include "targets/lifeline.hpp"

namespace flipfold::conformance {

using adapter::Message;

struct Command {
  std::vector<std::string> words;
  std::vector<std::string> environment = {};  ///< `NAME=value`, over this process's own.
};

/// Thrown when a worker gives no proper reply. It has been ended by then.
struct WorkerLost {
  bool timed_out;
  std::string cause;
};

/// It has a process group of its own, which ends with this object, or with this process however
/// that dies. The worker itself also ends with the thread that started it.
class Process {
 public:
  /// The `shared` descriptors become its 4, 5, and so on.
  Process(const Command& command, const std::vector<int>& shared);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Stops all its threads and children until the next `send`, so that none of them spins.
  void pause();
  void send(const Message& message);
  /// Throws WorkerLost or Interrupted. `awaited` is for the message, as in "compiling".
  Message receive(double seconds, const char* awaited);

  /// The end of what it has printed since this was last called.
  std::string take_log();

  /// What its process group has in memory, without files and what is shared. An adapter may be the
  /// child of a shell or a script.
  std::int64_t private_bytes() const;

 private:
  void resume();
  /// Returns whether it may print more.
  bool drain_log();
  /// Gives it this long to end by itself, and says how it ended.
  std::string end(double seconds);
  [[noreturn]] void lose(const std::string& cause, bool timed_out = false);

  pid_t id_ = 0;
  bool paused_ = false;
  Lifeline lifeline_;
  Descriptor socket_;
  Descriptor output_;
  std::string received_;
  std::string log_;
};

}  // namespace flipfold::conformance
